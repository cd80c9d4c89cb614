// The verbs that make one run and draw no conclusion from it: compare, measure and check.

#include "harness/runs/saved.hpp"
#include "tools/opdiff/inputs.hpp"
#include "tools/opdiff/output.hpp"
#include "tools/opdiff/run_flags.hpp"

namespace opdiff {
namespace {

struct CompareArguments {
  RunFlags given;
  OutputFlags output;

  Flags flags() {
    return given.comparing_flags() + given.builds.merge_base_flag() + output.flags();
  }

  int run(const Texts& operands) const {
    Sides<MaybeText> builds;
    for (const Side side : kSides) {
      if (!saved_file_of(operands[side])) builds[side] = operands[side];
    }
    const bool both_run = builds[kBase] && builds[kNew];
    if (!both_run && (given.shards.shard || given.shards.resume || given.timing.inject ||
                      given.builds.merge_base))
      throw InputError(
          "--shard, --resume, --inject and --merge-base need two builds that can run; leave them "
          "out with file:");
    const Delivery delivery(kCompare, output, run_inputs(given, operands));
    const RunSpec spec = delivery.guarded(spec_of(RunKind::compare, builds, given));
    return delivery.finish(
        both_run ? run_and_store(spec, output.database)
                 : compare_with_saved({operands[kBase], operands[kNew]}, spec, output.database));
  }
};

struct MeasureArguments {
  RunFlags given;
  OutputFlags output;

  Flags flags() {
    return given.row_flags() + given.builds.flags() + given.timing.flags() + given.shards.flags() +
           output.flags();
  }

  int run(const Texts& operands) {
    // A baseline may have any name.
    for (std::string& file : output.files) {
      if (!names_a_format(file)) file.insert(0, "json:");
    }
    const RunSpec spec = spec_of(RunKind::measure, {operands[0]}, given);
    const Delivery delivery(kMeasure, output, run_inputs(given, operands));
    return delivery.finish(run_and_store(delivery.guarded(spec), output.database));
  }
};

struct CheckArguments {
  RunFlags given;
  OutputFlags output;

  Flags flags() { return given.row_flags() + given.builds.flags() + output.flags(); }

  int run(const Texts& operands) const {
    const RunSpec spec = spec_of(RunKind::check, {operands[0]}, given);
    const Delivery delivery(kCheck, output, run_inputs(given, operands));
    return delivery.finish(run_and_store(delivery.guarded(spec), output.database));
  }
};

}  // namespace

const Verb kCompare = {"compare",
                       "Time two builds and print which operators got slower, faster or wrong",
                       {"BASE", "NEW"},
                       "opdiff compare onednn onednn@3.13.4 --suite quick",
                       invocation<CompareArguments>,
                       true};

const Verb kMeasure = {"measure",
                       "Time one build, for a sweep or a saved baseline",
                       {"BUILD"},
                       "opdiff measure onednn --suite large-matmul -o sweep.html",
                       invocation<MeasureArguments>,
                       true};

const Verb kCheck = {"check",
                     "Check one build's results against the reference, without timing",
                     {"BUILD"},
                     "opdiff check onednn@3.13.4",
                     invocation<CheckArguments>,
                     true};

}  // namespace opdiff
