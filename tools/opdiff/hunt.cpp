// The verb that searches two builds for regressions.

#include "harness/hunt/hunt.hpp"
#include "tools/opdiff/inputs.hpp"
#include "tools/opdiff/output.hpp"
#include "tools/opdiff/run_flags.hpp"

namespace opdiff {
namespace {

struct HuntArguments {
  RunFlags given;
  OutputFlags output;

  Flags flags() {
    return reworded(given.comparing_flags() + given.builds.merge_base_flag() + output.flags(),
                    {{"--suite", "Try only the neighbours of this suite's rows"},
                     {"--case", "Try only the neighbours of this case"},
                     {"--model", "Try only the neighbours of this PyTorch model's calls"},
                     {"--script", ""},
                     {"--set", "Values for an axis such as precision, or for a suite's variable"},
                     {"--threshold", "The least slowdown to look for (10%)"},
                     {"--budget", "The time for all but installing (2m; 10m for a framework)"},
                     {"--seed", "Picks the cases (random)"},
                     {"--shard", "Hunt in one of N parts, from 1, for 'opdiff merge'"},
                     {"--details", "Add every row, every cause in full, and every operator"}});
  }

  int run(const Texts& operands) const {
    const Delivery delivery(kHunt, output, run_inputs(given, operands));
    RunFlags chosen = given;
    if (!chosen.timing.threshold) chosen.timing.threshold = format_percentage(kHuntThreshold);
    const RunSpec spec = spec_of(RunKind::hunt, {operands[0], operands[1]}, chosen);
    return delivery.finish(run_hunt(delivery.guarded(spec), output.database));
  }
};

}  // namespace

const Verb kHunt = {"hunt",
                    "Search two builds for slowdowns, wrong results and crashes, with no suite",
                    {"BASE", "NEW"},
                    "opdiff hunt onednn@3.12.1 onednn@3.13.4 --budget 2m -o found.yaml",
                    invocation<HuntArguments>,
                    true};

}  // namespace opdiff
