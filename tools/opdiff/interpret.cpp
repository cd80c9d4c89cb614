#include "tools/opdiff/interpret.hpp"

#include <algorithm>
#include <random>
#include <set>

#include "harness/model/dates.hpp"
#include "harness/suites/suite.hpp"
#include "operators/core/enum_names.hpp"

namespace opdiff {
namespace {

int parse_threads(const std::string& text) {
  const std::int64_t threads = parse_count(text, 1);
  require_threads(own_resources(), threads);
  return static_cast<int>(threads);
}

void add_variables(const std::string& option, const std::vector<std::string>& assignments,
                   NamedTexts& environment) {
  for (const std::string& assignment : assignments) {
    const auto equals = assignment.find('=');
    if (equals == 0 || equals == std::string::npos) {
      throw InputError(option + ": " + in_quotes(assignment) +
                       " is not NAME=VALUE; write one such as DNNL_MAX_CPU_ISA=AVX2");
    }
    environment.emplace_back(assignment.substr(0, equals), assignment.substr(equals + 1));
  }
}

void move_to_merge_base(BuildSpec& base, const BuildSpec& changed) {
  if (!base.git || !changed.git)
    throw InputError("--merge-base needs two builds from git, such as mylib@main and mylib@HEAD");
  base = at_commit(base, merge_base(base.git->entry, base.git->commit, changed.git->commit));
}

}  // namespace

std::int64_t parse_count(const std::string& text, std::int64_t least) {
  const auto number = parse_integer(text);
  if (number && *number >= least) return *number;
  throw InputError(in_quotes(text) + " is not a whole number of " + std::to_string(least) +
                   " or more");
}

Selection selection_of(const Options& options) {
  Selection selection{options.suites, options.cases, options.filters, std::nullopt};
  if (options.pass) selection.pass = parse_name<Pass>(*options.pass, "--pass");
  for (const std::string& text : options.settings)
    selection.settings.push_back(parse_option("--set", text, parse_setting));
  return selection;
}

void adopt_suite_options(Options& options) {
  const std::vector<Axis> settings = selection_of(options).settings;
  std::set<std::pair<std::optional<Timing>, bool>> wishes;
  for (const std::string& name : options.suites) {
    const Suite suite = load_suite(name, settings);
    wishes.emplace(options.timing ? std::nullopt : suite.timing, suite.cold || options.cold);
  }
  if (wishes.size() > 1)
    throw InputError("--suite: the suites differ in 'timing:' or 'cold:'; run them one by one");
  for (const auto& [timing, cold] : wishes) {
    if (timing) options.timing = name_of(*timing);
    options.cold = cold;
  }
}

Settings settings_of(const Options& options, const std::vector<BuildSpec>& specs) {
  Settings settings;
  if (options.threshold) {
    settings.threshold = parse_option("--threshold", *options.threshold, parse_percentage);
  }
  if (options.budget && !equal_ignoring_case(*options.budget, "auto")) {
    settings.budget_ns = parse_option("--budget", *options.budget, parse_duration_ns);
  }
  if (options.timeout) {
    settings.timeout_ns = parse_option("--timeout", *options.timeout, parse_duration_ns);
  }
  settings.threads = options.threads ? parse_option("--threads", *options.threads, parse_threads)
                                     : default_threads(own_resources());
  settings.seed = options.seed ? parse_option("--seed", *options.seed,
                                              [](auto& text) { return parse_count(text, 0); })
                               : std::random_device()();
  if (!specs.empty() &&
      std::all_of(specs.begin(), specs.end(), [](auto& spec) { return spec.backend == "cuda"; })) {
    settings.timing = Timing::kernel;
  }
  if (options.timing) settings.timing = parse_name<Timing>(*options.timing, "--timing");
  if (options.inject) {
    settings.delay[kNew] = parse_option("--inject", *options.inject, parse_percentage);
  }
  settings.cold = options.cold;
  return settings;
}

std::vector<BuildSpec> build_specs_of(const Options& options, const Config& config) {
  std::vector<BuildSpec> specs;
  for (std::size_t index = 0; index < options.operands.size(); ++index) {
    const Side side = kSides.at(index);
    BuildSpec spec = parse_build(options.operands[index], config.builds);
    add_variables("--env", options.environment, spec.environment);
    add_variables("--" + name_of(side) + "-env", options.side_environment[side], spec.environment);
    choose_device(spec, options.side_device[side].value_or(options.device.value_or(spec.device)));
    specs.push_back(spec);
  }
  if (options.merge_base) move_to_merge_base(specs.at(kBase), specs.at(kNew));
  return specs;
}

bool takes_whole_suites(const Options& options) {
  return options.cases.empty() && options.filters.empty() && !options.pass &&
         options.settings.empty();
}

GatePolicy policy_of(const Options& options, const Config& config, const std::string& date) {
  return {config.accepted, day_of(date), options.strict,
          takes_whole_suites(options) && !options.shard, config.thresholds};
}

std::vector<std::string> rerun_words(const std::string& verb, const std::vector<BuildSpec>& specs,
                                     const Options& options) {
  std::vector<std::string> words = {"opdiff", verb};
  for (const BuildSpec& spec : specs) words.push_back(pinned_name(spec));
  const auto add = [&](const std::string& name, const std::optional<std::string>& value) {
    if (value) words.insert(words.end(), {name, *value});
  };
  for (const std::string& assignment : options.environment) add("--env", assignment);
  add("--device", options.device);
  for (const Side side : kSides) {
    for (const std::string& assignment : options.side_environment[side]) {
      add("--" + name_of(side) + "-env", assignment);
    }
    add("--" + name_of(side) + "-device", options.side_device[side]);
  }
  add("--config", options.config);
  add("--pass", options.pass);
  add("--threads", options.threads);
  add("--threshold", options.threshold);
  add("--timeout", options.timeout);
  add("--timing", options.timing);
  add("--inject", options.inject);
  add("--network", options.network);
  add("--data", options.data);
  add("--epochs", options.epochs);
  add("--steps", options.steps);
  add("--batch", options.batch);
  add("--steady", options.steady);
  if (verb == "train") add("--seed", options.seed);
  if (options.cold) words.emplace_back("--cold");
  if (options.strict && verb == "gate") words.emplace_back("--strict");
  return words;
}

}  // namespace opdiff
