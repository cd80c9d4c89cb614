// The verb that finds the release or commit at which a case changed.

#include "harness/bisect/bisect.hpp"
#include "reports/formats.hpp"
#include "tools/opdiff/inputs.hpp"
#include "tools/opdiff/output.hpp"
#include "tools/opdiff/run_flags.hpp"

namespace opdiff {
namespace {

struct BisectArguments {
  RunFlags given;
  OutputFlags output{{"table", "json"}};

  Flags flags() {
    return given.row_flags() + given.builds.flags() + given.timing.flags() +
           output.database_flag() + output.format_flags();
  }

  int run(const Texts& operands) const {
    const SelectionFlags& rows = given.selection;
    const RunSpec spec = spec_of(RunKind::bisect, {operands[0], operands[1]}, given);
    if (rows.cases.empty() && rows.suites.empty() && rows.filters.empty() && !lists_own_rows(spec))
      throw InputError("bisect needs the case to follow, as in --case dot:lhs=512x64,rhs=64x512");
    const Delivery delivery(kBisect, output, run_inputs(given, operands));
    const Bisection found =
        run_bisect(delivery.guarded(spec), builds_between(spec.builds[kBase], spec.builds[kNew]),
                   output.database);
    delivery.send([&](const Format& format, auto&) {
      return format.name == "json" ? render_bisection_json(found) : render_bisection_table(found);
    });
    return kExitDone;
  }
};

}  // namespace

const Verb kBisect = {"bisect",
                      "Find the first release or commit at which a case changed",
                      {"GOOD", "BAD"},
                      "opdiff bisect mylib@v1.2 mylib@HEAD --case dot:lhs=512x64,rhs=64x512",
                      invocation<BisectArguments>,
                      true};

}  // namespace opdiff
