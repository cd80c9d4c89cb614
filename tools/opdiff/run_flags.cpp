#include "tools/opdiff/run_flags.hpp"

#include <algorithm>
#include <random>
#include <set>

#include "harness/builds/pip.hpp"
#include "harness/importers/benchdnn_problem.hpp"
#include "harness/suites/suite.hpp"
#include "operators/core/enum_names.hpp"

namespace opdiff {
namespace {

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

std::vector<BuildSpec> builds_of(const Sides<MaybeText>& names, const BuildFlags& flags,
                                 const Config& config) {
  std::vector<BuildSpec> builds;
  for (const Side side : kSides) {
    const MaybeText& name = names[side];
    if (!name) continue;
    BuildSpec& build = builds.emplace_back(parse_build(*name, config.builds));
    add_variables("--env", flags.environment, build.environment);
    add_variables("--" + name_of(side) + "-env", flags.side_environment[side], build.environment);
    choose_device(build, flags.side_device[side].value_or(flags.device.value_or(build.device)));
  }
  if (flags.merge_base) move_to_merge_base(builds.at(kBase), builds.at(kNew));
  return builds;
}

// A suite's `timing:` and `cold:` count as if they had been typed, unless --timing was.
TimingFlags with_suite_timing(TimingFlags flags, const Selection& selection) {
  std::set<std::pair<std::optional<Timing>, bool>> wishes;
  for (const std::string& name : selection.suites) {
    const Suite suite = load_suite(name, selection.settings, selection.driver);
    wishes.emplace(flags.mode ? std::nullopt : suite.timing, suite.cold || flags.cold);
  }
  if (wishes.size() > 1)
    throw InputError("--suite: the suites differ in 'timing:' or 'cold:'; run them one by one");
  for (const auto& [timing, cold] : wishes) {
    if (timing) flags.mode = name_of(*timing);
    flags.cold = cold;
  }
  return flags;
}

Settings settings_of(const TimingFlags& flags, const BuildFlags& build_flags,
                     const std::vector<BuildSpec>& builds) {
  Settings settings;
  settings.threshold =
      parse_option("--threshold", flags.threshold, parse_percentage).value_or(settings.threshold);
  if (!equal_ignoring_case(flags.budget.value_or(""), "auto"))
    settings.budget_ns = parse_option("--budget", flags.budget, parse_duration_ns);
  settings.timeout_ns = parse_option("--timeout", build_flags.timeout, parse_duration_ns)
                            .value_or(settings.timeout_ns);
  settings.threads = threads_of(build_flags.threads);
  settings.jobs = count_option("--jobs", build_flags.jobs, 1).value_or(1);
  settings.seed = count_option("--seed", flags.seed, 0).value_or(std::random_device()());
  if (!builds.empty() &&
      std::ranges::all_of(builds, [](auto& build) { return build.backend == "cuda"; }))
    settings.timing = Timing::kernel;
  if (flags.mode) settings.timing = parse_name<Timing>(*flags.mode, "--timing");
  settings.delay[kNew] = parse_option("--inject", flags.inject, parse_percentage).value_or(0);
  settings.cold = flags.cold;
  return settings;
}

Path workload_file(const std::string& option, const std::string& text) {
  return naming_place(option + " " + in_quotes(text), [&] {
    Path file = std::filesystem::absolute(with_home_expanded(text)).lexically_normal();
    std::error_code ignored;
    if (!std::filesystem::is_regular_file(file, ignored))
      throw InputError(path_exists(file) ? "that is not a file; name the file itself"
                                         : "there is no such file; check the path");
    const std::string ending = lower_case(file.extension().string());
    if (option == "--model" && ending != ".py" && ending != ".onnx")
      throw InputError(
          "give an .onnx file, or a .py file whose model() loads this one and returns it with its "
          "inputs");
    if (option == "--script" && (ending == ".onnx" || ending == ".ipynb"))
      throw InputError(ending == ".onnx" ? "that is a model; give it with --model"
                                         : "export the notebook as a .py file");
    return file;
  });
}

Workload workload_of(const WorkloadFlags& flags, const RunSpec& spec) {
  Workload workload;
  for (const std::string& script : flags.scripts)
    workload.scripts.push_back(workload_file("--script", script));
  for (const std::string& package : flags.packages)
    workload.packages.push_back(naming_place("--with", [&] { return parse_requirement(package); }));
  if (flags.model) workload.model = workload_file("--model", *flags.model);
  if (files_of(workload).empty()) return workload;
  if (spec.settings.cold)
    throw InputError("a script or a model runs with warm caches; leave out --cold");
  for (const Axis& setting : spec.selection.settings) {
    const bool is_suites = spec.selection.suites.size() + spec.selection.cases.size() > 0;
    if (flags.model && setting.values.size() > 1)
      throw InputError("--set: a model takes one value of " + setting.name +
                       "; run it once for each");
    const bool is_models =
        flags.model && !std::set<std::string>{"threads", "init", "memory_format"}.contains(
                           lower_case(setting.name));
    if (!is_models && !is_suites)
      throw InputError("--set: " + in_quotes(setting.name) + " does not reach a " +
                       (flags.model ? "model" : "script") +
                       "; set it in the file, and the threads with --threads");
    if (is_models) workload.settings.emplace_back(setting.name, setting.values.front());
  }
  return workload;
}

NamedTexts workload_options(const WorkloadFlags& flags, const Workload& workload) {
  NamedTexts options;
  for (const std::string& script : flags.scripts) options.emplace_back("script", script);
  if (flags.model) options.emplace_back("model", *flags.model);
  for (const auto& [name, value] : workload.settings)
    options.emplace_back("set", join({name, value}, "="));
  for (const std::string& package : flags.packages) options.emplace_back("with", package);
  return options;
}

NamedTexts placement_options(const Texts& environment, const MaybeText& device) {
  NamedTexts options;
  for (const std::string& assignment : environment) options.emplace_back("env", assignment);
  if (device) options.emplace_back("device", *device);
  return options;
}

RerunOptions rerun_options_of(const BuildFlags& builds, const TimingFlags& timing) {
  RerunOptions options{placement_options(builds.environment, builds.device)};
  for (const Side side : kSides)
    options.of_side[side] =
        placement_options(builds.side_environment[side], builds.side_device[side]);
  for (const auto& [name, text] : {std::pair("config", builds.config),
                                   {"threads", builds.threads},
                                   {"threshold", timing.threshold},
                                   {"timeout", builds.timeout},
                                   {"timing", timing.mode},
                                   {"inject", timing.inject}}) {
    if (text) options.shared.emplace_back(name, *text);
  }
  return options;
}

}  // namespace

Flags operator+(Flags left, const Flags& right) {
  left.insert(left.end(), right.begin(), right.end());
  return left;
}

Flags reworded(Flags flags, const std::map<std::string, std::string>& helps) {
  for (Flag& flag : flags) {
    if (helps.contains(flag.names)) flag.help = helps.at(flag.names);
  }
  std::erase_if(flags, [](const Flag& flag) { return flag.help.empty(); });
  return flags;
}

std::int64_t parse_count(const std::string& text, std::int64_t least) {
  const auto number = parse_integer(text);
  if (number && *number >= least) return *number;
  throw InputError(in_quotes(text) + " is not a whole number of " + std::to_string(least) +
                   " or more");
}

std::optional<std::int64_t> count_option(const std::string& name, const MaybeText& text,
                                         std::int64_t least) {
  return parse_option(name, text,
                      [&](const std::string& value) { return parse_count(value, least); });
}

Flag config_flag(MaybeText& config) {
  return {"--config", "FILE", &config, "Builds, thresholds and accepted slowdowns (opdiff.yaml)"};
}

Flag strict_flag(bool& is_strict) {
  return {"--strict", "", &is_strict,
          "Exit with 4 if any row is unsure, not only if over half are"};
}

Flag threads_flag(MaybeText& threads) {
  return {"--threads", "N", &threads, "Threads of a worker (one for each core)"};
}

int threads_of(const MaybeText& threads) {
  const std::int64_t count =
      count_option("--threads", threads, 1).value_or(default_threads(own_resources()));
  naming_place("--threads", [&] { require_threads(own_resources(), count); });
  return static_cast<int>(count);
}

Flags SelectionFlags::filter_flags() {
  return {{"--filter", "GLOB", &filters, "Keep the cases or operators that match"},
          {"--pass", "PASS", &pass, "Only forward, or only backward"}};
}

Flags SelectionFlags::flags() {
  return Flags{{"--suite", "NAME|FILE", &suites,
                "A built-in suite, a YAML file or a benchdnn batch file"},
               {"--driver", "NAME", &driver, "benchdnn's driver, for a batch file that names none"},
               {"--case", "CASE", &cases, "Such as dot:lhs=64x32,rhs=32x8"},
               {"--set", "NAME=V[,V]", &settings,
                "Values for a suite's variable, or for an axis such as precision"}} +
         filter_flags();
}

Selection selection_of(const SelectionFlags& flags) {
  Selection selection{flags.suites, flags.cases, flags.filters, std::nullopt};
  if (flags.pass) selection.pass = parse_name<Pass>(*flags.pass, "--pass");
  for (const std::string& text : flags.settings)
    selection.settings.push_back(naming_place("--set", [&] { return parse_setting(text); }));
  if (flags.driver) {
    const ParamSpec drivers{"--driver", ParamKind::choice, Presence::optional, "",
                            benchdnn_drivers()};
    selection.driver =
        canonical_value(drivers, flags.driver->substr(flags.driver->starts_with("--") ? 2 : 0));
  }
  return selection;
}

Flags WorkloadFlags::flags() {
  return {{"--script", "FILE.py", &scripts,
           "Its bench_ functions or asv benchmarks, or else all of it"},
          {"--model", "FILE", &model, "A .py file that defines model(), or an .onnx file"},
          {"--with", "PACKAGE[==V]", &packages, "Add a Python package to the builds"}};
}

Flags BuildFlags::flags() {
  return {{"--env", "K=V", &environment, "A variable for the workers"},
          {"--device", "DEVICE", &device, "Where the workers compute: cpu, cuda or cuda:N"},
          {"--timeout", "TIME", &timeout, "When one call counts as hung (60s)"},
          threads_flag(threads),
          {"--jobs", "N", &jobs, "Pairs of workers to run at once, on cores of their own (1)"},
          config_flag(config)};
}

Flags BuildFlags::side_flags() {
  Flags flags;
  for (const Side side : kSides) {
    const std::string name = name_of(side);
    flags.push_back(
        {"--" + name + "-env", "K=V", &side_environment[side], "A variable for " + name + " only"});
    flags.push_back({"--" + name + "-device", "DEVICE", &side_device[side],
                     "The device for " + name + " only"});
  }
  return flags;
}

Flags BuildFlags::merge_base_flag() {
  return {{"--merge-base", "", &merge_base,
           "For builds from git: compare with the commit where NEW left BASE"}};
}

Flags TimingFlags::flags() {
  return {
      {"--threshold", "PERCENT", &threshold, "The least change to flag (3%)"},
      {"--budget", "TIME", &budget, "The most time to spend timing (auto; 2m for selftest)"},
      {"--seed", "N", &seed, "For the order of rows and sides (random)"},
      {"--timing", "MODE", &mode, "kernel, call or end-to-end (call; kernel between cuda builds)"},
      {"--cold", "", &cold, "Evict the tensors from the caches before each call"}};
}

Flags TimingFlags::inject_flag() {
  return {{"--inject", "PERCENT", &inject, "Slow new's calls down, as a drill"}};
}

Flags ShardFlags::flags() {
  return {
      {"--shard", "I/N", &shard, "Measure one of N parts of the rows, from 1, for 'opdiff merge'"},
      {"--resume", "RUN|auto", &resume,
       "Go on with that run of this same command; auto: if one is unfinished"}};
}

Flags RunFlags::comparing_flags() {
  return row_flags() + builds.flags() + builds.side_flags() + timing.flags() +
         timing.inject_flag() + shards.flags();
}

RunSpec spec_of(RunKind kind, const Sides<MaybeText>& build_names, const RunFlags& flags) {
  RunSpec spec{
      .kind = kind, .selection = selection_of(flags.selection), .resume = flags.shards.resume};
  const TimingFlags timing = with_suite_timing(flags.timing, spec.selection);
  spec.shard = parse_option("--shard", flags.shards.shard, parse_shard);
  spec.config = load_config(flags.builds.config);
  spec.builds = builds_of(build_names, flags.builds, spec.config);
  spec.settings = settings_of(timing, flags.builds, spec.builds);
  spec.rerun_options = rerun_options_of(flags.builds, timing);
  const Workload workload = workload_of(flags.workload, spec);
  for (BuildSpec& build : spec.builds) build.workload = workload;
  std::ranges::copy(workload_options(flags.workload, workload),
                    std::back_inserter(spec.rerun_options.shared));
  return spec;
}

}  // namespace opdiff
