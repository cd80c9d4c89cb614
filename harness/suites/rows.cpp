#include "harness/suites/rows.hpp"

#include <fnmatch.h>

#include <algorithm>
#include <map>
#include <set>

#include "harness/suites/suite.hpp"
#include "operators/core/axes.hpp"
#include "operators/core/enum_names.hpp"
#include "operators/core/error.hpp"
#include "operators/core/text.hpp"
#include "operators/registry/registry.hpp"

namespace opdiff {
namespace {

void require_known(const std::vector<Axis>& settings, std::vector<std::string> names) {
  for (const ParamSpec& axis : common_params()) names.push_back(axis.name);
  for (const Axis& setting : settings) {
    if (find_attribute(setting.name) != nullptr ||
        std::ranges::any_of(
            names, [&](const auto& name) { return equal_ignoring_case(name, setting.name); }))
      continue;
    throw InputError("--set: " + in_quotes(setting.name) +
                     " is neither a variable of the suite or the model, nor an axis; " +
                     suggest(setting.name, names));
  }
}

std::vector<PlacedCase> requested_cases(const Selection& selection, const OwnOperators& own) {
  std::vector<std::string> suites = selection.suites;
  if (suites.empty() && selection.cases.empty() && own.listed.empty()) suites = {"default"};
  std::vector<PlacedCase> requests;
  std::vector<std::string> variables = own.variables;
  for (const std::string& name : suites) {
    const Suite suite = load_suite(name, selection.settings, selection.driver);
    requests.insert(requests.end(), suite.cases.begin(), suite.cases.end());
    variables.insert(variables.end(), suite.variables.begin(), suite.variables.end());
  }
  require_known(selection.settings, variables);
  for (const std::string& text : selection.cases) {
    if (std::ranges::count(own.listed, text, &ListedRow::case_text) > 0) continue;
    Entry entry = entry_of_case(text, "--case " + in_quotes(text));
    apply_settings(selection.settings, entry);
    if (requests.size() + case_count(entry) > kMostCases)
      throw InputError("the run grows past the limit of 100,000 cases; sweep fewer values");
    expand(entry, "", requests);
  }
  return requests;
}

Case resolve_request(const CaseRequest& request, const OwnOperators& own) {
  if (const Operator* op = find_operator(request.op)) return resolve_case(*op, request.params);
  std::vector<std::string> names = own.names;
  for (const std::string& name : names) {
    if (equal_ignoring_case(name, request.op)) return own.describe({name, request.params});
    if (name == kAtenOperators && case_matches(name, request.op)) return own.describe(request);
  }
  if (case_matches(kAtenOperators, request.op))
    throw InputError(in_quotes(request.op) +
                     " is PyTorch's; run it on builds such as torch@2.14.1 or python:PATH");
  if (equal_ignoring_case(request.op, "aten") || Params(request.params).has("self"))
    throw InputError("unknown operator " + in_quotes(request.op) +
                     "; PyTorch's operators are written as in aten.sinh:self=512x512");
  for (const ListedRow& row : own.listed) names.push_back(row.case_text);
  for (const Operator& op : registered_operators()) names.push_back(op.name);
  throw InputError("unknown operator " + in_quotes(request.op) + "; " +
                   suggest(usual_name_of(request.op), names) + own.advice);
}

// A sweep without calls is drawn for each pass. With them it is a job, which takes both.
void add_use(const PlacedCase& placed, const Case& resolved, Pass pass, RowUse& use) {
  if (!placed.sweep) {
    if (placed.calls) use.calls = use.calls.value_or(0) + *placed.calls;
    return;
  }
  SweepPlace& place = use.sweeps.emplace_back(*placed.sweep);
  if (!place.calls && resolved.passes.size() > 1) place.title += ", " + name_of(pass);
}

std::vector<SelectedCase> chosen_listed_rows(const Selection& selection, const OwnOperators& own) {
  const auto is_named = [&](const ListedRow& row) {
    return std::ranges::count(selection.cases, row.case_text) > 0;
  };
  const bool takes_all = std::ranges::none_of(own.listed, is_named);
  std::vector<SelectedCase> cases;
  for (const ListedRow& row : own.listed) {
    if ((!takes_all && !is_named(row)) || !passes_filters(selection, row.case_text)) continue;
    SelectedCase& each = cases.emplace_back();
    each.text = row.case_text;
    each.op = operator_of({row.case_text, Pass::forward, 1, "", ""});
    if (selection.pass != Pass::backward) each.passes.emplace_back().reproducer = row.reproducer;
    each.uses[0].listed = row;
  }
  return cases;
}

// A case may be listed once for each pass.
void merge_case(const PlacedCase& placed, const Case& resolved, SelectedCase& selected) {
  for (const PassSignature& signature : resolved.passes) {
    const Pass pass = signature.pass;
    add_use(placed, resolved, pass, selected.uses.at(static_cast<std::size_t>(pass)));
    std::vector<PassSignature>& passes = selected.passes;
    if (std::ranges::none_of(passes, [&](auto& each) { return each.pass == pass; }))
      passes.insert(pass == Pass::forward ? passes.begin() : passes.end(), signature);
  }
}

}  // namespace

Case resolve_placed(const PlacedCase& placed, const OwnOperators& own) {
  try {
    return resolve_request(placed.request, own);
  } catch (const ParamError& error) {
    std::string place = placed.place;
    for (const auto& [name, line] : placed.param_places) {
      if (equal_ignoring_case(name, error.parameter)) place = line;
    }
    throw InputError(placed_message(placed, place, error.what()));
  } catch (const InputError& error) {
    throw InputError(placed_message(placed, placed.place, error.what()));
  }
}

bool case_matches(const std::string& glob, const std::string& case_text) {
  const std::string op = case_text.substr(0, case_text.find(':'));
  // Only its worker knows the canonical order of an operator of its own.
  const auto sorted_parts = [](std::string text) {
    std::ranges::replace(text, ':', ',');
    std::vector<std::string> parts = split(lower_case(text), ',');
    std::sort(parts.begin(), parts.end());
    return parts;
  };
  return (glob.size() == case_text.size() && sorted_parts(glob) == sorted_parts(case_text)) ||
         fnmatch(glob.c_str(), case_text.c_str(), FNM_CASEFOLD) == 0 ||
         fnmatch(glob.c_str(), op.c_str(), FNM_CASEFOLD) == 0;
}

bool passes_filters(const Selection& selection, const std::string& case_text) {
  const auto fits = [&](const std::string& glob) { return case_matches(glob, case_text); };
  return selection.filters.empty() || std::ranges::any_of(selection.filters, fits);
}

std::vector<std::string> suite_remarks(const Selection& selection) {
  std::vector<std::string> remarks;
  for (const std::string& name : selection.suites)
    std::ranges::copy(load_suite(name, selection.settings, selection.driver).remarks,
                      std::back_inserter(remarks));
  return remarks;
}

bool names_aten_case(const Selection& selection) {
  return std::ranges::any_of(requested_cases(selection, {}), [](const PlacedCase& placed) {
    return case_matches(kAtenOperators, placed.request.op);
  });
}

std::string canonical_case(const std::string& text) {
  try {
    return resolve_request(parse_case(text), {}).text;
  } catch (const InputError&) {
    return text;
  }
}

std::vector<SelectedCase> select_cases(const Selection& selection, const OwnOperators& own) {
  std::vector<SelectedCase> cases = chosen_listed_rows(selection, own);
  std::map<std::string, std::size_t> indices;
  std::set<std::string> operators;
  for (const SelectedCase& each : cases) indices.emplace(each.text, indices.size());
  for (const ListedRow& row : own.listed)
    operators.insert(row.case_text.substr(0, row.case_text.find(':')));
  for (const PlacedCase& placed : requested_cases(selection, own)) {
    Case resolved = resolve_placed(placed, own);
    operators.insert(resolved.op);
    if (!passes_filters(selection, resolved.text)) continue;
    std::erase_if(resolved.passes, [&](const PassSignature& signature) {
      return selection.pass.value_or(signature.pass) != signature.pass ||
             placed.pass.value_or(signature.pass) != signature.pass;
    });
    const auto [found, is_new] = indices.emplace(resolved.text, cases.size());
    if (is_new) cases.push_back({resolved});
    if (!cases[found->second].uses[0].listed) merge_case(placed, resolved, cases[found->second]);
  }
  if (cases.empty() && !selection.filters.empty()) {
    throw InputError("--filter " + in_quotes(selection.filters.front()) +
                     " matches no case; it takes an operator or a glob over the whole case, such " +
                     "as '*1024*'; " +
                     suggest(selection.filters.front(), {operators.begin(), operators.end()}));
  }
  return cases;
}

std::vector<Row> rows_of(const std::vector<SelectedCase>& cases, int threads,
                         const Resources& resources) {
  std::vector<Row> rows;
  for (const SelectedCase& each : cases) {
    const std::int64_t wanted =
        each.params.has("threads") ? each.params.integer("threads") : threads;
    naming_place(each.text, [&] { require_threads(resources, wanted); });
    for (const PassSignature& signature : each.passes) {
      rows.push_back({each.text, each.op, each.params, signature, each.caveat,
                      static_cast<int>(wanted),
                      has_own_tensors(signature) ? nullptr : find_operator(each.op),
                      each.uses.at(static_cast<std::size_t>(signature.pass))});
    }
  }
  if (rows.empty()) throw InputError("no row is left to measure; check --suite, --case and --pass");
  return rows;
}

}  // namespace opdiff
