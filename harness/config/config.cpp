#include "harness/config/config.hpp"

#include <algorithm>
#include <map>

#include "harness/builds/backends.hpp"
#include "harness/model/dates.hpp"
#include "harness/model/units.hpp"
#include "harness/suites/rows.hpp"
#include "harness/suites/values.hpp"
#include "operators/core/enum_names.hpp"

namespace opdiff {
namespace {

constexpr std::size_t kMostEntries = 1000;
constexpr std::size_t kLongestText = 20'000;

// Reads a YAML map that may have only the given keys, in any letter case.
class Fields {
 public:
  Fields(const Path& path, const YAML::Node& node, const std::vector<std::string>& keys)
      : path_(path), place_(place_of(path, node)) {
    if (!node.IsMap()) refuse("expected keys with values here, from: " + join(keys, ", "));
    for (const auto& field : node) {
      const std::string key = key_of(field.first);
      if (std::ranges::count(keys, key) == 0)
        refuse_node(path, field.first, "unknown key " + in_quotes(key) + "; " + suggest(key, keys));
      if (!values_.emplace(key, field.second).second)
        refuse_node(
            path, field.first,
            in_quotes(key) + " is given twice; join the two, or start a new entry with '- '");
    }
  }

  const std::string& place() const { return place_; }
  bool has(const std::string& key) const {
    return values_.contains(key) && !values_.at(key).IsNull();
  }
  [[noreturn]] void refuse(const std::string& why) const { throw InputError(place_ + ": " + why); }

  // `parse` takes the text, and may throw InputError.
  template <typename Parse>
  auto read(const std::string& key, const std::string& example, Parse parse) const {
    if (!has(key)) refuse("the entry has no " + key + "; add one, as in " + key + ": " + example);
    const YAML::Node& node = values_.at(key);
    try {
      if (trim(node.Scalar()).empty() || node.Scalar().size() > kLongestText)
        throw InputError("give one text, of up to 20,000 characters, as in " + example);
      return parse(std::string(trim(node.Scalar())));
    } catch (const InputError& error) {
      refuse_node(path_, node, key + ": " + error.what());
    }
  }
  std::string text(const std::string& key, const std::string& example) const {
    return read(key, example, [](const std::string& value) { return value; });
  }

  // Returns the list or map under the key, or an empty one if the key is left out.
  YAML::Node collection(const std::string& key, YAML::NodeType::value type) const {
    if (!has(key)) return YAML::Node(type);
    const YAML::Node& node = values_.at(key);
    if (node.Type() == type && node.size() <= kMostEntries) return node;
    refuse_node(path_, node,
                key + " holds up to 1,000 entries, each " +
                    (type == YAML::NodeType::Map ? "as 'NAME: ...'" : "after '- '"));
  }

 private:
  Path path_;
  std::string place_;
  std::map<std::string, YAML::Node> values_;
};

RowPattern read_pattern(const Fields& fields) {
  RowPattern pattern{canonical_case(fields.text("case", "\"dot:*\""))};
  if (fields.has("pass")) {
    pattern.pass =
        fields.read("pass", "forward", [](auto text) { return parse_name<Pass>(text, "pass"); });
  }
  return pattern;
}

// Reports print a slowdown with a minus sign, so it may be copied with one.
double parse_ceiling(const std::string& text) {
  return parse_percentage(text.substr(text.starts_with('-') ? 1 : 0));
}

Acceptance read_acceptance(const Fields& fields) {
  return {read_pattern(fields), fields.text("reason", "the price of a fix"),
          fields.read("ceiling", "12%", parse_ceiling),
          fields.has("expires") ? day_of(fields.read("expires", "2027-03-01", parse_date)) : "",
          fields.place()};
}

bool is_usable_name(const std::string& name) {
  const auto is_plain = [](unsigned char letter) {
    return std::isalnum(letter) != 0 || letter == '-' || letter == '_' || letter == '.';
  };
  return !name.empty() && name.size() <= 100 &&
         std::isalnum(static_cast<unsigned char>(name[0])) != 0 &&
         std::ranges::all_of(name, is_plain) && !equal_ignoring_case(name, "file") &&
         std::none_of(backends().begin(), backends().end(), [&](auto& backend) {
           return !backend.yields_its_name && equal_ignoring_case(backend.name, name);
         });
}

NamedBuild read_build(const Path& path, const YAML::Node& key, const YAML::Node& value) {
  NamedBuild build{std::string(trim(key.Scalar())), place_of(path, key),
                   std::filesystem::absolute(path).parent_path()};
  if (!is_usable_name(build.name)) {
    throw InputError(build.place + ": " + in_quotes(build.name) +
                     " cannot name a build; use letters, digits and '-', and no backend's name");
  }
  if (value.IsScalar() || value.IsNull()) {
    build.build = trim(value.Scalar());
    if (!build.build.empty()) return build;
    throw InputError(build.place + ": the entry is empty; give it a build, or a repository");
  }
  const Fields fields(path, value, {"build", "repository", "command", "produces", "environment"});
  for (const auto& variable : fields.collection("environment", YAML::NodeType::Map)) {
    if (variable.first.Scalar().empty() || variable.second.IsMap() ||
        variable.second.IsSequence() || variable.second.Scalar().size() > kLongestText)
      fields.refuse("environment holds lines such as 'DNNL_MAX_CPU_ISA: AVX2'");
    build.environment.emplace_back(variable.first.Scalar(), variable.second.Scalar());
  }
  if (fields.has("build")) {
    if (fields.has("repository") || fields.has("command") || fields.has("produces"))
      fields.refuse("give either build, or repository with command and produces");
    build.build = fields.text("build", "onednn@3.13.4");
    return build;
  }
  build.repository = fields.text("repository", ".");
  build.command = fields.text("command", "cmake -B build && cmake --build build");
  build.build = fields.read("produces", "worker:build/bench", [](const std::string& text) {
    const Path product = Path(text.substr(text.find(':') + 1)).lexically_normal();
    if (text.find(':') != std::string::npos && !product.empty() && product.is_relative() &&
        *product.begin() != "..")
      return text;
    throw InputError(
        "write BACKEND:PATH, with a path inside the checkout, as in worker:build/bench");
  });
  return build;
}

Config read_config(const Path& path) {
  const YAML::Node document = load_yaml(path);
  Config config;
  if (document.IsNull()) return config;
  const Fields top(path, document, {"thresholds", "accepted", "builds"});
  for (const YAML::Node& node : top.collection("thresholds", YAML::NodeType::Sequence)) {
    const Fields fields(path, node, {"case", "pass", "threshold"});
    config.thresholds.push_back(
        {read_pattern(fields), fields.read("threshold", "5%", parse_percentage), fields.place()});
  }
  for (const YAML::Node& node : top.collection("accepted", YAML::NodeType::Sequence)) {
    config.accepted.push_back(
        read_acceptance(Fields(path, node, {"case", "pass", "reason", "ceiling", "expires"})));
  }
  for (const auto& entry : top.collection("builds", YAML::NodeType::Map)) {
    const NamedBuild build = read_build(path, entry.first, entry.second);
    if (find_named_build(config.builds, build.name) != nullptr)
      throw InputError(build.place + ": " + build.name + " is given twice; rename one");
    config.builds.push_back(build);
  }
  return config;
}

}  // namespace

bool matches(const RowPattern& pattern, const RowKey& row) {
  return pattern.pass.value_or(row.pass) == row.pass && case_matches(pattern.glob, row.case_text);
}

Config load_config(const std::optional<std::string>& named) {
  if (named) return read_config(*named);
  for (const char* name : {"opdiff.yaml", "opdiff.yml"}) {
    if (path_exists(name)) return read_config(name);
  }
  return {};
}

std::optional<double> threshold_for(const Config& config, const RowKey& row) {
  for (const ThresholdRule& rule : config.thresholds) {
    if (matches(rule.rows, row)) return rule.threshold;
  }
  return std::nullopt;
}

}  // namespace opdiff
