#pragma once

// The groups of flags that several verbs share, and their translation into a RunSpec. A verb offers
// only the groups that make sense for it. Each function throws InputError, naming the option.

#include "harness/runs/run_spec.hpp"
#include "operators/core/error.hpp"
#include "tools/opdiff/verbs.hpp"

namespace opdiff {

// parse_option parses an option's text if the option was given.
template <typename Parse>
auto parse_option(const std::string& name, const MaybeText& text, Parse parse) {
  using Value = std::optional<decltype(parse(*text))>;
  return text ? Value(naming_place(name, [&] { return parse(*text); })) : Value();
}

std::int64_t parse_count(const std::string& text, std::int64_t least);
std::optional<std::int64_t> count_option(const std::string& name, const MaybeText& text,
                                         std::int64_t least);

Flag config_flag(MaybeText& config);
Flag strict_flag(bool& is_strict);
Flag threads_flag(MaybeText& threads);
int threads_of(const MaybeText& threads);

struct SelectionFlags {
  Texts suites, cases, filters, settings;
  MaybeText pass;
  MaybeText driver = {};

  Flags flags();
  Flags filter_flags();  // --filter and --pass alone
};
Selection selection_of(const SelectionFlags& flags);

struct BuildFlags {
  Texts environment;
  MaybeText device, timeout, threads, jobs, config;
  Sides<Texts> side_environment;
  Sides<MaybeText> side_device;
  bool merge_base = false;

  Flags flags();
  Flags side_flags();
  Flags merge_base_flag();
};

struct TimingFlags {
  MaybeText threshold, budget, seed, mode, inject;
  bool cold = false;

  Flags flags();
  Flags inject_flag();
};

struct ShardFlags {
  MaybeText shard, resume;

  Flags flags();
};

struct WorkloadFlags {
  Texts scripts, packages;
  MaybeText model;
  Flags flags();
};

struct RunFlags {
  SelectionFlags selection;
  WorkloadFlags workload;
  BuildFlags builds;
  TimingFlags timing;
  ShardFlags shards;

  // These choose the rows of a verb that has a build.
  Flags row_flags() { return selection.flags() + workload.flags(); }
  // These are the flags of a verb that times a suite on two builds.
  Flags comparing_flags();
};

// spec_of reads opdiff.yaml and the names of the builds, and installs nothing. If a side's name is
// missing, the spec has no build for it.
RunSpec spec_of(RunKind kind, const Sides<MaybeText>& build_names, const RunFlags& flags);

}  // namespace opdiff
