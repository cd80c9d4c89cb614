#include "harness/suites/rows.hpp"

#include <fnmatch.h>

#include <algorithm>
#include <set>

#include "harness/suites/suite.hpp"
#include "operators/core/error.hpp"
#include "operators/core/text.hpp"
#include "operators/registry/registry.hpp"

namespace opdiff {
namespace {

std::vector<PlacedCase> requested_cases(const Selection& selection) {
  if (selection.suites.empty() && selection.cases.empty()) return load_suite("default").cases;
  std::vector<PlacedCase> requests;
  for (const std::string& name : selection.suites) {
    const Suite suite = load_suite(name);
    requests.insert(requests.end(), suite.cases.begin(), suite.cases.end());
  }
  for (const std::string& text : selection.cases) {
    const std::string place = "--case " + in_quotes(text);
    try {
      requests.push_back({parse_case(text), place, {}});
    } catch (const InputError& error) {
      throw InputError(place + ": " + error.what());
    }
  }
  return requests;
}

Case resolve_request(const CaseRequest& request, const OwnOperators& own) {
  if (const Operator* op = find_operator(request.op)) return resolve_case(*op, request.params);
  std::vector<std::string> names = own.names;
  for (const std::string& name : names) {
    if (equal_ignoring_case(name, request.op)) return own.describe({name, request.params});
  }
  for (const Operator& op : registered_operators()) names.push_back(op.name);
  throw InputError("unknown operator " + in_quotes(request.op) + "; " + suggest(request.op, names));
}

Case resolve_placed(const PlacedCase& placed, const OwnOperators& own) {
  try {
    return resolve_request(placed.request, own);
  } catch (const ParamError& error) {
    std::string place = placed.place;
    for (const auto& [name, line] : placed.param_places) {
      if (equal_ignoring_case(name, error.parameter)) place = line;
    }
    throw InputError(place + ": " + error.what());
  } catch (const InputError& error) {
    throw InputError(placed.place + ": " + error.what());
  }
}

bool matches(const Case& candidate, const std::vector<std::string>& filters) {
  return filters.empty() || std::any_of(filters.begin(), filters.end(), [&](const auto& glob) {
           return case_matches(glob, candidate.text);
         });
}

}  // namespace

bool case_matches(const std::string& glob, const std::string& case_text) {
  const std::string op = case_text.substr(0, case_text.find(':'));
  // Only its worker knows the canonical order of an operator of its own.
  const auto sorted_parts = [](std::string text) {
    std::replace(text.begin(), text.end(), ':', ',');
    std::vector<std::string> parts = split(lower_case(text), ',');
    std::sort(parts.begin(), parts.end());
    return parts;
  };
  return (glob.size() == case_text.size() && sorted_parts(glob) == sorted_parts(case_text)) ||
         fnmatch(glob.c_str(), case_text.c_str(), FNM_CASEFOLD) == 0 ||
         fnmatch(glob.c_str(), op.c_str(), FNM_CASEFOLD) == 0;
}

std::string canonical_case(const std::string& text) {
  try {
    return resolve_request(parse_case(text), {}).text;
  } catch (const InputError&) {
    return text;
  }
}

std::vector<Case> select_cases(const Selection& selection, const OwnOperators& own) {
  std::vector<Case> cases;
  std::set<std::string> seen;
  std::set<std::string> operators;
  for (const PlacedCase& placed : requested_cases(selection)) {
    Case resolved = resolve_placed(placed, own);
    operators.insert(resolved.op);
    if (!matches(resolved, selection.filters) || !seen.insert(resolved.text).second) continue;
    std::erase_if(resolved.passes, [&](const PassSignature& signature) {
      return selection.pass && signature.pass != *selection.pass;
    });
    cases.push_back(std::move(resolved));
  }
  if (cases.empty() && !selection.filters.empty()) {
    throw InputError("--filter " + in_quotes(selection.filters.front()) +
                     " matches no case; it takes an operator or a glob over the whole case, such " +
                     "as '*1024*'; " +
                     suggest(selection.filters.front(), {operators.begin(), operators.end()}));
  }
  return cases;
}

std::vector<Row> rows_of(const std::vector<Case>& cases, int threads, const Resources& resources) {
  std::vector<Row> rows;
  for (const Case& each : cases) {
    const std::int64_t wanted =
        each.params.has("threads") ? each.params.integer("threads") : threads;
    try {
      require_threads(resources, wanted);
    } catch (const InputError& error) {
      throw InputError(each.text + ": " + error.what());
    }
    for (const PassSignature& signature : each.passes) {
      rows.push_back({each.text, each.op, each.params, signature, each.caveat,
                      static_cast<int>(wanted), find_operator(each.op)});
    }
  }
  if (rows.empty()) throw InputError("no row is left to measure; check --suite, --case and --pass");
  return rows;
}

}  // namespace opdiff
