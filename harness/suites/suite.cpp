#include "harness/suites/suite.hpp"

#include <algorithm>
#include <set>

#include "harness/suites/yaml_file.hpp"
#include "operators/core/error.hpp"
#include "operators/core/text.hpp"

namespace opdiff {
namespace {

constexpr std::size_t kMostParams = 64;
constexpr std::size_t kLongestValue = 200;

struct Sweep {
  std::string name;
  std::vector<std::string> values;
};

[[noreturn]] void refuse(const Path& path, const YAML::Node& node, const std::string& message) {
  throw InputError(place_of(path, node) + ": " + message);
}

std::string short_scalar(const Path& path, const YAML::Node& node) {
  if (!node.IsScalar()) {
    refuse(path, node, "a list is a shape, and holds numbers only; write a sweep as {each: [...]}");
  }
  if (node.Scalar().size() > kLongestValue) {
    refuse(path, node, "a value is past the limit of 200 characters; shorten it");
  }
  return node.Scalar();
}

// A list is always a shape.
std::string value_text(const Path& path, const YAML::Node& node) {
  if (!node.IsSequence()) return short_scalar(path, node);
  if (node.size() > kMaxRank) {
    refuse(path, node, "a list is a shape, of at most 8 axes; write a sweep as {each: [...]}");
  }
  std::vector<std::string> extents;
  for (const YAML::Node& extent : node) extents.push_back(short_scalar(path, extent));
  return "[" + join(extents, ",") + "]";
}

Sweep read_values(const Path& path, const YAML::Node& key, const YAML::Node& value) {
  Sweep sweep{short_scalar(path, key), {}};
  if (value.IsNull()) {
    refuse(path, key,
           in_quotes(sweep.name) + " has no value; give one after a colon and a space, or remove " +
               "it. Within braces, write a shape as 32x3 or [32, 3]");
  }
  if (!value.IsMap()) {
    sweep.values.push_back(value_text(path, value));
    return sweep;
  }
  const bool is_sweep = value.size() == 1 && lower_case(value.begin()->first.Scalar()) == "each";
  const YAML::Node values = is_sweep ? value.begin()->second : YAML::Node();
  if (!values.IsSequence()) {
    refuse(path, key, sweep.name + " must be a value, a shape, or a sweep such as {each: [1, 2]}");
  }
  if (values.size() == 0)
    refuse(path, key, "the sweep of " + sweep.name + " is empty; list its values");
  for (const YAML::Node& each : values) sweep.values.push_back(value_text(path, each));
  return sweep;
}

// An entry before its sweeps are multiplied out.
struct Entry {
  PlacedCase first;
  std::vector<Sweep> sweeps;
  std::size_t case_count = 1;  // stops just past kMostCases
};

// Before the values are read, since `- dot:` with parameters below it looks like a bad value.
void require_op_field(const Path& path, const YAML::Node& node) {
  bool has_op = false;
  for (const auto& field : node) {
    if (field.first.Scalar() == "<<")
      refuse(
          path, field.first,
          "merge keys (<<) are not supported; repeat the parameters, or sweep with {each: [...]}");
    has_op = has_op || lower_case(trim(field.first.Scalar())) == "op";
  }
  if (has_op) return;
  refuse(path, node,
         "the case names no operator; write {op: dot, lhs: 8x4, rhs: 4x2}, or dot:lhs=8x4,rhs=4x2 "
         "with no space after the colon");
}

Entry read_entry(const Path& path, const YAML::Node& node) {
  Entry entry{{{}, place_of(path, node), {}}, {}};
  if (node.IsScalar()) {
    try {
      entry.first.request = parse_case(node.Scalar());
    } catch (const InputError& error) {
      refuse(path, node, error.what());
    }
    return entry;
  }
  if (!node.IsMap() || node.size() > kMostParams) {
    refuse(path, node, "a case is a map such as {op: dot, lhs: [8, 4], rhs: [4, 2]}");
  }
  require_op_field(path, node);
  for (const auto& field : node) {
    if (lower_case(trim(field.first.Scalar())) == "op") {
      if (!entry.first.request.op.empty()) {
        refuse(path, field.first, "op is given twice; start each case with '- '");
      }
      entry.first.request.op = trim(field.second.Scalar());
      continue;
    }
    const Sweep& sweep = entry.sweeps.emplace_back(read_values(path, field.first, field.second));
    entry.first.param_places.emplace_back(sweep.name, place_of(path, field.first));
    entry.case_count = std::min(entry.case_count * sweep.values.size(), kMostCases + 1);
  }
  if (entry.first.request.op.empty()) {
    refuse(path, node, "op has no value; name an operator, as in 'op: dot'");
  }
  return entry;
}

// The last parameter varies fastest.
void expand(const Entry& entry, std::vector<PlacedCase>& cases) {
  for (std::size_t index = 0; index < entry.case_count; ++index) {
    PlacedCase placed = entry.first;
    std::size_t period = entry.case_count;
    for (const Sweep& sweep : entry.sweeps) {
      period /= sweep.values.size();
      placed.request.params.emplace_back(sweep.name,
                                         sweep.values[index / period % sweep.values.size()]);
    }
    cases.push_back(std::move(placed));
  }
}

std::vector<PlacedCase> read_cases(const Path& path, const YAML::Node& list) {
  if (!list.IsSequence() || list.size() == 0) {
    refuse(path, list, "the suite has no cases; list them under 'cases:', each after '- '");
  }
  std::vector<Entry> entries;
  std::size_t case_count = 0;
  for (const YAML::Node& node : list) {
    if (node.IsNull()) continue;
    if (list.Style() == YAML::EmitterStyle::Flow && node.IsScalar() &&
        node.Scalar().find('=') < node.Scalar().find(':')) {
      refuse(path, node, "within brackets a comma ends a case; put each case in quotes");
    }
    case_count += entries.emplace_back(read_entry(path, node)).case_count;
    if (case_count > kMostCases) {
      refuse(path, node, "the suite grows past the limit of 100,000 cases; sweep fewer values");
    }
  }
  std::vector<PlacedCase> cases;
  for (const Entry& entry : entries) expand(entry, cases);
  return cases;
}

Suite read_suite(const Path& path) {
  const YAML::Node document = load_yaml(path);
  if (!document.IsMap()) return {"", read_cases(path, document)};
  Suite suite;
  std::set<std::string> seen;
  for (const auto& field : document) {
    const std::string key = lower_case(trim(field.first.Scalar()));
    if (!seen.insert(key).second) refuse(path, field.first, key + " is given twice; join the two");
    if (key == "description") {
      suite.description = trim(field.second.Scalar());
    } else if (key == "cases") {
      suite.cases = read_cases(path, field.second);
    } else {
      refuse(path, field.first,
             "unknown key " + in_quotes(key) + "; " + suggest(key, {"description", "cases"}));
    }
  }
  if (suite.cases.empty())
    refuse(path, document, "the suite has no cases; list them under 'cases:'");
  return suite;
}

Path suites_directory() {
  return data_directory() / "configs/suites";
}

}  // namespace

std::vector<std::string> built_in_suites() {
  std::vector<std::string> names;
  for (const auto& file : std::filesystem::directory_iterator(suites_directory())) {
    if (file.path().extension() == ".yaml") names.push_back(file.path().stem());
  }
  std::sort(names.begin(), names.end());
  return names;
}

Suite load_suite(const std::string& name_or_path) {
  const std::vector<std::string> names = built_in_suites();
  for (const std::string& name : names) {
    if (equal_ignoring_case(name, name_or_path)) {
      return read_suite(suites_directory() / (name + ".yaml"));
    }
  }
  std::error_code ignored;
  if (name_or_path.find_first_of("./") == std::string::npos &&
      !std::filesystem::exists(name_or_path, ignored)) {
    throw InputError("--suite: " + in_quotes(name_or_path) +
                     " is neither a built-in suite nor a file; " + suggest(name_or_path, names));
  }
  return read_suite(name_or_path);
}

}  // namespace opdiff
