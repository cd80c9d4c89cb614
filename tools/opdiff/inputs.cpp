#include "tools/opdiff/inputs.hpp"

#include "harness/builds/places.hpp"

namespace opdiff {
namespace {

Paths config_inputs(const MaybeText& config) {
  return config ? Paths{*config} : Paths{"opdiff.yaml", "opdiff.yml"};
}

// The verb reads opdiff.yaml again and reports its faults. A pipe can be read only once.
std::vector<NamedBuild> readable_named_builds(const MaybeText& config) {
  std::error_code ignored;
  if (config && !std::filesystem::is_regular_file(*config, ignored)) return {};
  try {
    return load_config(config).builds;
  } catch (const InputError&) {
    return {};
  }
}

Path path_in_build_name(const std::string& name) {
  const auto colon = name.find(':');
  return colon == std::string::npos ? Path() : with_home_expanded(name.substr(colon + 1));
}

}  // namespace

Paths merge_inputs(const Texts& databases, const MaybeText& config) {
  Paths inputs = config_inputs(config);
  inputs.insert(inputs.end(), databases.begin(), databases.end());
  return inputs;
}

Paths run_inputs(const RunFlags& flags, const Texts& build_names) {
  Paths inputs = config_inputs(flags.builds.config);
  inputs.insert(inputs.end(), flags.selection.suites.begin(), flags.selection.suites.end());
  inputs.insert(inputs.end(), flags.workload.scripts.begin(), flags.workload.scripts.end());
  if (flags.workload.model) inputs.emplace_back(*flags.workload.model);
  const std::vector<NamedBuild> named = readable_named_builds(flags.builds.config);
  for (const std::string& name : build_names) {
    const NamedBuild* entry = find_named_build(named, name);
    inputs.push_back(entry == nullptr ? path_in_build_name(name)
                                      : entry->folder / path_in_build_name(entry->build));
  }
  return inputs;
}

Paths training_inputs(const RunFlags& flags, const Texts& build_names, const MaybeText& network,
                      const MaybeText& data) {
  Paths inputs = run_inputs(flags, build_names);
  if (network) inputs.emplace_back(*network);
  // The folder may hold an earlier report too. A data set's files all have "idx" in their names.
  for (const Path& file : entries_of(data.value_or(""))) {
    if (lower_case(file.filename().string()).find("idx") != std::string::npos)
      inputs.push_back(file);
  }
  return inputs;
}

}  // namespace opdiff
