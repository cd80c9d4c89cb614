#include "harness/model/causes.hpp"

#include <cmath>
#include <map>
#include <set>
#include <tuple>

#include "operators/core/enum_names.hpp"
#include "operators/core/text.hpp"

namespace opdiff {
namespace {

// A model spends most of its time in the first kind of operator, and nearly every model calls the
// second kind. Names are in lower case, and ATen's lack their namespace and any "_backward".
const std::set<std::string> kHeavyOperators = {"addmm",
                                               "baddbmm",
                                               "batch_dot",
                                               "bmm",
                                               "conv1d",
                                               "conv2d",
                                               "convolution",
                                               "dot",
                                               "fullyconnected",
                                               "linear",
                                               "matmul",
                                               "mm",
                                               "scaled_dot_product_attention",
                                               "_scaled_dot_product_flash_attention_for_cpu"};
const std::set<std::string> kCommonOperators = {"_log_softmax",
                                                "_softmax",
                                                "_to_copy",
                                                "adaptive_avg_pool2d",
                                                "add",
                                                "add_n",
                                                "argmax",
                                                "avg_pool2d",
                                                "batch_norm",
                                                "batchnorm",
                                                "broadcast_mul",
                                                "cat",
                                                "clamp",
                                                "clone",
                                                "copy_",
                                                "div",
                                                "elemwise_add",
                                                "embedding",
                                                "exp",
                                                "gather",
                                                "gelu",
                                                "group_norm",
                                                "index",
                                                "index_select",
                                                "layer_norm",
                                                "log_softmax",
                                                "masked_fill",
                                                "max_pool2d",
                                                "max_pool2d_with_indices",
                                                "mean",
                                                "mul",
                                                "native_batch_norm",
                                                "native_group_norm",
                                                "native_layer_norm",
                                                "pooling",
                                                "pow",
                                                "relu",
                                                "rms_norm",
                                                "rsqrt",
                                                "sgd_update",
                                                "sigmoid",
                                                "silu",
                                                "softmax",
                                                "softmax_cross_entropy",
                                                "sqrt",
                                                "sub",
                                                "sum",
                                                "tanh",
                                                "topk",
                                                "upsample_bilinear2d",
                                                "upsample_nearest2d",
                                                "where"};

double weight_in_models(const std::string& op) {
  std::string name = lower_case(op.substr(op.find('.') + 1));
  name = name.substr(0, name.find("_backward"));
  return kHeavyOperators.contains(name) ? 1 : kCommonOperators.contains(name) ? 0.3 : 0.03;
}

// A composition's calls have ; between their kernels.
std::set<std::string> kernels_in(std::string chain) {
  std::ranges::replace(chain, ';', '+');
  std::set<std::string> names;
  for (const std::string& name : split(chain, '+')) names.emplace(trim(name));
  return names;
}

// The kernels that the side alone ran. If the other only added to them, these are all of its own.
std::vector<std::string> kernels_only_in(const Trial& trial, Side side) {
  const std::set<std::string> own = kernels_in(trial.kernels[side]);
  std::vector<std::string> names;
  std::ranges::set_difference(own, kernels_in(trial.kernels[other(side)]),
                              std::back_inserter(names));
  return names.empty() ? std::vector(own.begin(), own.end()) : names;
}

// A backward pass is several kernels, of which only some may have changed.
bool have_like_kernel_change(const Trial& one, const Trial& another) {
  return std::ranges::all_of(kSides, [&](Side side) {
    const std::vector<std::string> names = kernels_only_in(one, side);
    return std::ranges::find_first_of(names, kernels_only_in(another, side)) != names.end();
  });
}

std::optional<Outcome> proven_outcome(const RowResult& row) {
  const auto has_fault = [](const SideResult& side) {
    return side.status == Status::wrong || side.status == Status::failed;
  };
  if (is_broken(row))
    return row.sides[kNew].status == Status::wrong ? Outcome::wrong : Outcome::failed;
  if (has_fault(row.sides[kBase]) && has_fault(row.sides[kNew])) return Outcome::shared_fault;
  return row.verdict == Verdict::slower ? std::optional(Outcome::slower) : std::nullopt;
}

// A confirmed row, and its trial with the measured figures in place of the screened ones.
struct Member {
  const RowResult* row;
  Trial trial;
};

using TrialsByRow = std::map<std::pair<std::string, Pass>, const Trial*>;

TrialsByRow leads_by_row(const Hunt& hunt) {
  TrialsByRow leads;
  for (const Trial& trial : hunt.trials) {
    if (is_lead(trial.outcome)) leads.try_emplace({trial.case_text, trial.pass}, &trial);
  }
  return leads;
}

std::vector<Member> members_of(const Comparison& comparison) {
  const TrialsByRow leads = leads_by_row(comparison.hunt.value());
  std::vector<Member> members;
  for (const RowResult& row : comparison.rows) {
    const std::optional<Outcome> outcome = proven_outcome(row);
    const auto lead = leads.find({row.case_text, row.pass});
    if (!outcome || lead == leads.end()) continue;
    Trial& trial = members.emplace_back(Member{&row, *lead->second}).trial;
    trial.outcome = *outcome;
    trial.ratio = row.ratio.value_or(1);
    trial.base_ns = row.sides[kBase].call_ns.value_or(0);
  }
  return members;
}

bool have_one_cause(const Member& left, const Member& right) {
  const Trial& one = left.trial;
  const Trial& another = right.trial;
  if (one.outcome != another.outcome) return false;
  if (one.family == another.family || family_of(one) == family_of(another)) return true;
  if (!kernel_change(one).empty() || !kernel_change(another).empty())
    return !kernel_change(one).empty() && !kernel_change(another).empty() &&
           have_like_kernel_change(one, another);
  const bool is_same_operator = left.row->op == right.row->op;
  if (one.outcome != Outcome::slower) return is_same_operator;
  if (one.function_is_named && one.function == another.function) return true;
  // ATen's backward pass is other operators, so there only the same pass counts.
  const auto [less, more] = std::minmax({std::log(one.ratio), std::log(another.ratio)});
  const double spread = one.kernels == another.kernels ? 1.5 : 1.1;
  return is_same_operator && (one.pass == another.pass || !left.row->lacks_reference) &&
         more < spread * less;
}

std::vector<std::vector<Member>> grouped(const std::vector<Member>& members) {
  std::vector<std::vector<Member>> groups;
  for (const Member& member : members) {
    std::vector<Member> joined = {member};
    std::erase_if(groups, [&](const std::vector<Member>& group) {
      if (std::ranges::none_of(group, [&](auto& each) { return have_one_cause(member, each); }))
        return false;
      joined.insert(joined.end(), group.begin(), group.end());
      return true;
    });
    groups.push_back(std::move(joined));
  }
  return groups;
}

// A forward case is the easier one to reproduce. Tensors that only the worker knows have no size
// here, and their time stands in for it.
auto size_of(const Member& member) {
  const RowResult& row = *member.row;
  return std::tuple(member.trial.origin != Origin::shrunk, row.pass, row.bytes + row.flops,
                    member.trial.base_ns, row.case_text);
}

Cause cause_of(std::vector<Member> group, const Hunt& hunt) {
  std::ranges::sort(group, {}, size_of);
  Cause cause{group.front().trial.outcome, {}};
  cause.kernel_change = kernel_change(group.front().trial);
  std::set<std::string> families;
  for (const auto& [row, trial] : group) {
    cause.rows.push_back(row);
    families.insert(trial.family);
    if (cause.function.empty()) cause.function = trial.function;
    if (std::ranges::count(cause.operators, row->op) == 0) cause.operators.push_back(row->op);
    // Models seldom run on a library's fallback, and what it has dropped it mostly meant to drop.
    const double part = row->sides[kNew].status == Status::unsupported  ? 0.01
                        : has_note(*row, NoteKind::on_reference_kernel) ? 0.1
                                                                        : 1;
    cause.importance = std::max(cause.importance, part * importance_of(trial));
  }
  double drawn = 0;
  double drawn_leads = 0;
  for (const Trial& trial : hunt.trials) {
    const bool is_its = is_lead(trial.outcome) && families.contains(trial.family);
    cause.leads += is_its && trial.origin != Origin::shrunk ? 1 : 0;
    if (trial.origin != Origin::drawn || !was_compared(trial.outcome) ||
        std::ranges::count(cause.operators, operator_of(trial)) == 0)
      continue;
    ++drawn;
    drawn_leads += is_its ? 1 : 0;
  }
  cause.importance *= std::sqrt((drawn_leads + 1) / (drawn + 2));
  return cause;
}

}  // namespace

std::string kernel_change(const Trial& trial) {
  const auto& [base, changed] = trial.kernels;
  if (base.empty() || changed.empty() || kernels_in(base) == kernels_in(changed)) return "";
  return join(kernels_only_in(trial, kBase), " + ") + " -> " +
         join(kernels_only_in(trial, kNew), " + ");
}

std::string family_of(const Trial& trial) {
  const std::set<std::string> kernels = kernels_in(trial.kernels[kBase]);
  std::string subject = kernel_change(trial);
  if (subject.empty()) subject = join({kernels.begin(), kernels.end()}, " + ");
  // One fallback, or one name such as "jit:avx2", serves operators that share no code.
  if (kernel_change(trial).empty()) subject = operator_of(trial) + " " + subject;
  return join({name_of(trial.outcome), name_of(trial.pass), subject}, " ");
}

double importance_of(const Trial& lead) {
  constexpr double kWorstLoss = 4;
  // A model's call takes at least this long, so a smaller loss is lost in it.
  constexpr double kModelCallNs = 1e4;
  const double slowdown = (lead.ratio - 1) * std::sqrt(std::min(1.0, lead.base_ns / kModelCallNs));
  const double loss = lead.outcome == Outcome::slower         ? std::min(slowdown, kWorstLoss)
                      : lead.outcome == Outcome::shared_fault ? 0.2
                                                              : 10 * kWorstLoss;
  return loss * weight_in_models(operator_of(lead));
}

bool is_refuted(const RowResult& row) {
  constexpr int kRoundsToGiveUp = 8;
  return row.verdict > Verdict::slower &&
         (is_cleared(row) || (row.rounds >= kRoundsToGiveUp && row.ratio < 1 + row.threshold));
}

std::vector<Cause> causes_of(const Comparison& comparison) {
  std::vector<Cause> causes;
  if (!comparison.hunt) return causes;
  for (const std::vector<Member>& group : grouped(members_of(comparison)))
    causes.push_back(cause_of(group, *comparison.hunt));
  std::ranges::stable_sort(causes, {}, [](const Cause& cause) {
    return std::pair(cause.kind == Outcome::shared_fault, -cause.importance);
  });
  return causes;
}

Coverage coverage_of(const Comparison& comparison) {
  const Hunt& hunt = comparison.hunt.value();
  Coverage coverage;
  std::set<std::string> cases;
  std::set<std::string> kernels;
  std::set<std::string> open_families;
  std::map<std::string, bool> was_called;
  for (const Trial& trial : hunt.trials) {
    if (trial.origin == Origin::shrunk) continue;
    was_called[operator_of(trial)] |= was_compared(trial.outcome);
    if (was_compared(trial.outcome)) cases.insert(trial.case_text);
    if (is_steady(trial)) open_families.insert(trial.family);
    for (const std::string& chain : trial.kernels) kernels.merge(kernels_in(chain));
    coverage.unsupported += trial.outcome == Outcome::unsupported ? 1 : 0;
    coverage.too_costly += trial.outcome == Outcome::too_costly ? 1 : 0;
    coverage.base_faults += trial.outcome == Outcome::base_fault ? 1 : 0;
  }
  const TrialsByRow leads = leads_by_row(hunt);
  for (const RowResult& row : comparison.rows) {
    const auto lead = leads.find({row.case_text, row.pass});
    if (lead != leads.end() && (row.verdict != Verdict::unsure || is_refuted(row)))
      open_families.erase(lead->second->family);
  }
  for (const auto& [op, is_called] : was_called)
    (is_called ? coverage.operators : coverage.uncalled).push_back(op);
  std::ranges::copy_if(hunt.operators, std::back_inserter(coverage.unreached),
                       [&](const std::string& op) { return !was_called.contains(op); });
  coverage.tried = cases.size();
  coverage.kernels = kernels.size();
  coverage.open_families = open_families.size();
  return coverage;
}

}  // namespace opdiff
