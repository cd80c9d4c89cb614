#include <numeric>
#include <set>

#include "harness/hunt/leads.hpp"
#include "harness/hunt/registry_cases.hpp"
#include "harness/model/causes.hpp"
#include "operators/registry/registry.hpp"
#include "tests/support/checks.hpp"
#include "tests/support/random_cases.hpp"
#include "tests/support/scratch.hpp"

namespace opdiff {
namespace {

bool is_registry_case(const CaseRequest& request) {
  return refusal_of([&] { case_of(format_case(request)); }) == "(it was accepted)";
}

Words dimension_names(const std::string& text, const Accepts& accepts = is_registry_case) {
  Words names;
  for (const Dimension& dimension : dimensions_of(parse_case(text), accepts)) {
    names.emplace_back();
    for (const Size& size : dimension) names.back() += size.name;
  }
  return names;
}

TEST_CASE("every operator is drawn over its ranks and parameters, with no code of its own") {
  for (const Operator& op : registered_operators()) {
    CAPTURE(op.name);
    Random random(1);
    std::set<std::string> cases;
    std::set<std::string> given = {"exclude"};  // a canonical case has the other axes instead
    for (int draw = 0; draw < (find_attribute("post_ops", &op) != nullptr ? 3000 : 300); ++draw) {
      const std::optional<Case> drawn = draw_case(op, {}, random);
      if (!drawn) continue;
      CHECK(bytes_moved(drawn->passes.front()) <= kMostDrawnCost);
      cases.insert(drawn->text);
      for (const auto& [name, value] : parse_case(drawn->text).params) given.insert(name);
    }
    CHECK(cases.size() > 100);
    for (const ParamSpec& spec : op.params)
      CHECK_MESSAGE((spec.presence == Presence::derived || given.contains(spec.name)), spec.name);
  }
}

TEST_CASE("extents are drawn with a liking for the edges") {
  Random random(2);
  std::multiset<std::int64_t> extents;
  for (int draw = 0; draw < 5000; ++draw) extents.insert(draw_extent(random, 4096));
  CHECK(*extents.rbegin() == 4096);
  CHECK(extents.count(1) > 700);
  for (const std::int64_t edge : {255, 256, 257})
    CHECK(extents.count(edge) > 8 * (1 + extents.count(250)));
}

TEST_CASE("sizes that must change together are found by trying") {
  CHECK(dimension_names("dot:lhs=64x64,rhs=64x64") == Words{"lhs[0]", "lhs[1]rhs[0]", "rhs[1]"});
  CHECK(dimension_names("batch_dot:lhs=2x1x2,rhs=2x2x1") ==
        Words{"lhs[0]rhs[0]", "lhs[1]", "lhs[2]rhs[1]", "rhs[2]"});
  CHECK(dimension_names("FullyConnected:data=4x8,num_hidden=2,threads=1") ==
        Words{"data[0]", "data[1]", "num_hidden"});
  CHECK(dimension_names("aten.cat:tensors=4/t+16,dim=4,alpha=2,other=64/scalar",
                        [](auto&) { return true; }) == Words{"tensors0", "tensors1"});
}

TEST_CASE("a case that is resized loses the strides of its old shape") {
  const CaseRequest request = parse_case("aten.sinh:self=4x8/bf16/strides16x1");
  CHECK(format_case(resized(request, {sizes_of(request).at(1)}, 100)) ==
        "aten.sinh:self=4x100/bf16");
}

TEST_CASE("the shares of a hunt's rows never add up to more than the whole") {
  double sum = 0;
  for (std::size_t position = 0; position < 1'000'000; ++position)
    sum += share_of_hunted_row(position);
  CHECK(sum < 1);
  CHECK(sum > 0.999);
}

Trial slower_lead(const std::string& text, double ratio, const Sides<std::string>& kernels,
                  const std::string& function = "") {
  Trial lead{text, Pass::forward, Outcome::slower, kernels, 1e4, ratio};
  lead.looks = kSteadyLooks;
  lead.family = family_of(lead);
  lead.function = function;
  lead.function_is_named = !function.empty();
  return lead;
}

// Each lead becomes a row that is proven as slow as it looked.
Comparison hunt_with(const std::vector<Trial>& leads) {
  Comparison comparison;
  comparison.hunt = Hunt{{}, 0, leads};
  for (const Trial& lead : leads) {
    RowResult& row = comparison.rows.emplace_back();
    row.case_text = lead.case_text;
    row.op = operator_of(lead);
    row.verdict = Verdict::slower;
    row.ratio = lead.ratio;
    row.sides[kBase].call_ns = lead.base_ns;
  }
  return comparison;
}

TEST_CASE(
    "rows are grouped by a change of kernel or by a function, and models' operators come first") {
  const Comparison comparison =
      hunt_with({slower_lead("aten.sinh:self=64", 11, {"sinh", "sinh"}, "sinhf"),
                 slower_lead("aten.cosh:self=64", 3, {"cosh", "cosh"}, "sinhf"),
                 slower_lead("aten.erf:self=64", 2, {"erf", "erf"}, "erff"),
                 slower_lead("dot:lhs=1,rhs=1", 1.5, {"gemm + sum", "brg + sum"}),
                 slower_lead("matmul:lhs=1,rhs=1", 4, {"gemm", "brg"}),
                 slower_lead("dot:lhs=2,rhs=2", 1.5, {"brg", "ref"})});
  std::vector<Words> operators;
  for (const Cause& cause : causes_of(comparison)) operators.push_back(cause.operators);
  CHECK(operators ==
        std::vector<Words>{{"dot", "matmul"}, {"dot"}, {"aten.cosh", "aten.sinh"}, {"aten.erf"}});
  CHECK(causes_of(comparison).front().kernel_change == "gemm -> brg");
}

TEST_CASE("only steady leads of a family without a proven row are followed up") {
  Comparison comparison = hunt_with({slower_lead("dot:lhs=1,rhs=1", 2, {"a", "b"})});
  Hunt& hunt = comparison.hunt.value();
  hunt.trials.push_back(slower_lead("dot:lhs=2,rhs=2", 2, {"a", "b"}));
  hunt.trials.push_back(slower_lead("dot:lhs=3,rhs=3", 2, {"a", "c"}));
  hunt.trials.back().looks = kSteadyLooks - 1;
  CHECK(shortlists_of(hunt, comparison.rows).empty());
  CHECK(unsteady_leads(hunt) == std::vector<std::size_t>{2});
  take_in_look(hunt.trials.back(), slower_lead("", 1.5, {}));
  CHECK(shortlists_of(hunt, comparison.rows).at(0).at(0).ratio == 1.5);
  take_in_look(hunt.trials.back(), {});
  CHECK(shortlists_of(hunt, comparison.rows).empty());
}

}  // namespace
}  // namespace opdiff
