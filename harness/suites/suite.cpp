#include "harness/suites/suite.hpp"

#include <algorithm>
#include <map>
#include <set>

#include "harness/importers/benchdnn_batch.hpp"
#include "harness/suites/values.hpp"
#include "harness/suites/variables.hpp"
#include "operators/core/enum_names.hpp"
#include "operators/core/error.hpp"
#include "operators/core/text.hpp"

namespace opdiff {
namespace {

constexpr std::size_t kMostParams = 64;

template <typename Read>
auto at_node(const Path& path, const YAML::Node& node, Read read) {
  try {
    return read();
  } catch (const InputError& error) {
    refuse_node(path, node, error.what());
  }
}

std::vector<Axis> read_variables(const Path& path, const YAML::Node& key, const YAML::Node& map) {
  if (!map.IsMap() || map.size() > kMostParams)
    refuse_node(path, key, key_of(key) + " holds up to 64 names with values, as in {batch: 32}");
  std::vector<Axis> variables;
  std::set<std::string> seen;
  for (const auto& field : map) {
    const std::string& name =
        variables.emplace_back(read_axis(path, field.first, field.second)).name;
    if (!is_plain_name(name)) {
      refuse_node(path, field.first,
                  in_quotes(name) + " cannot name a variable; use letters, digits and _, and no $");
    }
    if (!seen.insert(lower_case(name)).second)
      refuse_node(path, field.first, name + " is given twice; keep one");
  }
  return variables;
}

// This check comes before the values are read, since `- dot:` with parameters below it would
// otherwise be reported as a bad value.
void require_op_field(const Path& path, const YAML::Node& node) {
  bool has_op = false;
  for (const auto& field : node) {
    if (field.first.Scalar() == "<<") {
      refuse_node(
          path, field.first,
          "merge keys (<<) are not supported; repeat the parameters, or sweep with {each: [...]}");
    }
    has_op = has_op || key_of(field.first) == "op";
  }
  if (has_op) return;
  refuse_node(
      path, node,
      "the case names no operator; write {op: dot, lhs: 8x4, rhs: 4x2}, or dot:lhs=8x4,rhs=4x2 "
      "with no space after the colon");
}

Entry read_entry(const Path& path, const YAML::Node& node) {
  if (node.IsScalar()) return entry_of_case(node.Scalar(), place_of(path, node));
  if (!node.IsMap() || node.size() > kMostParams)
    refuse_node(path, node, "a case is a map such as {op: dot, lhs: [8, 4], rhs: [4, 2]}");
  require_op_field(path, node);
  Entry entry{{{}, place_of(path, node)}};
  std::set<std::string> seen;
  for (const auto& field : node) {
    const std::string key = key_of(field.first);
    const auto one_value = [&] {
      if (!field.second.IsScalar()) refuse_node(path, field.first, key + " takes one plain value");
      return std::string(trim(short_scalar(path, field.second)));
    };
    if (!seen.insert(key).second) {
      refuse_node(
          path, field.first,
          key + " is given twice; " + (key == "op" ? "start each case with '- '" : "keep one"));
    }
    if (key == "op") {
      entry.first.request.op = trim(field.second.Scalar());
    } else if (key == "title") {
      entry.title = one_value();
    } else if (key == "calls") {
      entry.calls = one_value();
    } else if (key == "pass") {
      const std::string pass = one_value();
      entry.first.pass = at_node(path, field.first, [&] { return parse_name<Pass>(pass, "pass"); });
    } else if (key == "with") {
      entry.variables = read_variables(path, field.first, field.second);
    } else {
      entry.params.push_back(read_axis(path, field.first, field.second));
      entry.first.param_places.emplace_back(key, place_of(path, field.first));
    }
  }
  if (entry.first.request.op.empty())
    refuse_node(path, node, "op has no value; name an operator, as in 'op: dot'");
  return entry;
}

// An entry is repeated only for the variables that it uses, unless it is a part of a model, which
// needs all its parts at every point. Its own variables hide the suite's.
void bind_variables(const std::vector<Axis>& of_suite, Entry& entry) {
  std::vector<std::string> names;
  for (const Axis& variable : entry.variables) names.push_back(variable.name);
  for (const Axis& variable : of_suite) names.push_back(variable.name);
  std::set<std::string> used;
  const auto look_into = [&](const std::string& text) {
    for (const std::string& name : variables_in(text, names)) used.insert(name);
  };
  look_into(entry.calls);
  for (const Axis& param : entry.params)
    std::for_each(param.values.begin(), param.values.end(), look_into);
  for (const Axis& own : entry.variables) {
    if (used.erase(own.name) == 0)
      throw InputError("the case never uses $" + own.name + "; put it in a value, or remove it");
  }
  std::vector<Axis> bound;
  std::ranges::copy_if(of_suite, std::back_inserter(bound), [&](const Axis& variable) {
    const bool is_hidden = std::ranges::any_of(entry.variables, [&](const Axis& own) {
      return equal_ignoring_case(own.name, variable.name);
    });
    return !is_hidden &&
           (used.contains(variable.name) || (!entry.calls.empty() && entry.title.empty()));
  });
  entry.variables.insert(entry.variables.begin(), bound.begin(), bound.end());
}

void read_cases(const Path& path, const YAML::Node& list, const std::vector<Axis>& variables,
                const std::vector<Axis>& settings, Suite& suite) {
  if (!list.IsSequence() || list.size() == 0)
    refuse_node(path, list, "the suite has no cases; list them under 'cases:', each after '- '");
  std::vector<Entry> entries;
  std::set<std::string> used;
  for (const Axis& variable : variables) used.insert(variable.name);
  std::size_t count = 0;
  for (const YAML::Node& node : list) {
    if (node.IsNull()) continue;
    if (list.Style() == YAML::EmitterStyle::Flow && node.IsScalar() &&
        node.Scalar().find('=') < node.Scalar().find(':')) {
      refuse_node(path, node, "within brackets a comma ends a case; put each case in quotes");
    }
    Entry& entry = entries.emplace_back(read_entry(path, node));
    at_node(path, node, [&] { bind_variables(variables, entry); });
    apply_settings(settings, entry);
    for (const Axis& variable : entry.variables) used.insert(variable.name);
    count += case_count(entry);
    if (count > kMostCases)
      refuse_node(path, node,
                  "the suite grows past the limit of 100,000 cases; sweep fewer values");
  }
  suite.variables = {used.begin(), used.end()};
  for (const Entry& entry : entries) expand(entry, path.stem(), suite.cases);
}

// A run reads its suites more than once, and a pipe can be read only once.
std::string text_of_suite(const Path& path) {
  static std::map<Path, std::string> piped;
  std::error_code ignored;
  if (!std::filesystem::is_fifo(path, ignored)) return read_text_file(path, kLongestYamlFile);
  if (!piped.contains(path)) piped.emplace(path, read_text_file(path, kLongestYamlFile));
  return piped.at(path);
}

// Where some problems have repeat counts, the others count once.
Suite suite_of_batch(const Path& path, const Batch& batch, const std::vector<Axis>& settings) {
  Suite suite{.remarks = batch.remarks};
  const bool has_repeats =
      std::ranges::any_of(batch.problems, [](auto& each) { return each.repeats > 1; });
  for (const BatchProblem& problem : batch.problems) {
    Entry entry = entry_of_case(problem.mapped.case_text, problem.place);
    entry.first.pass = problem.mapped.pass;
    if (has_repeats) entry.calls = format_real(problem.repeats.value_or(1));
    apply_settings(settings, entry);
    if (suite.cases.size() + case_count(entry) > kMostCases)
      throw InputError(problem.place +
                       ": the suite grows past the limit of 100,000 cases; sweep fewer values");
    expand(entry, path.stem(), suite.cases);
  }
  return suite;
}

Suite read_suite(const Path& path, const YAML::Node& document, const std::vector<Axis>& settings) {
  Suite suite;
  if (!document.IsMap()) {
    read_cases(path, document, {}, settings, suite);
    return suite;
  }
  std::vector<Axis> variables;
  std::optional<YAML::Node> cases;
  std::set<std::string> seen;
  for (const auto& field : document) {
    const std::string key = key_of(field.first);
    const std::string text(trim(field.second.Scalar()));
    if (!seen.insert(key).second)
      refuse_node(path, field.first, key + " is given twice; join the two");
    if (key == "description") {
      suite.description = text;
    } else if (key == "cases") {
      cases.emplace(field.second);
    } else if (key == "variables") {
      variables = read_variables(path, field.first, field.second);
      for (Axis& variable : variables) variable.is_shared = true;
    } else if (key == "timing") {
      suite.timing = at_node(path, field.first, [&] { return parse_name<Timing>(text, key); });
    } else if (key == "cold") {
      suite.cold = at_node(path, field.first, [&] {
        return canonical_value({key, ParamKind::boolean}, text) == "true";
      });
    } else {
      refuse_node(path, field.first,
                  "unknown key " + in_quotes(key) + "; " +
                      suggest(key, {"description", "cases", "variables", "timing", "cold"}));
    }
  }
  if (cases) read_cases(path, *cases, variables, settings, suite);
  if (suite.cases.empty())
    refuse_node(path, document, "the suite has no cases; list them under 'cases:'");
  return suite;
}

}  // namespace

std::vector<std::string> built_in_suites() {
  return built_in_names("suites");
}

Suite load_suite(const std::string& name_or_path, const std::vector<Axis>& settings,
                 const std::string& driver) {
  const Path path = built_in_or_file("suite", name_or_path);
  const std::string text = text_of_suite(path);
  if (is_batch_file(text))
    return suite_of_batch(path, read_batch(path, text, driver, kMostCases), settings);
  return read_suite(path, parse_yaml(path, text), settings);
}

}  // namespace opdiff
