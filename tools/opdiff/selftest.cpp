#include "reports/selftest.hpp"

#include <algorithm>

#include "harness/machine/conditions.hpp"
#include "harness/measurement/inspection.hpp"
#include "harness/selftest/advice.hpp"
#include "harness/selftest/trials.hpp"
#include "harness/system/log.hpp"
#include "operators/core/enum_names.hpp"
#include "tools/opdiff/interpret.hpp"
#include "tools/opdiff/output.hpp"
#include "tools/opdiff/setup.hpp"
#include "tools/opdiff/verbs.hpp"

namespace opdiff {
namespace {

constexpr double kDefaultBudgetNs = 2 * kMinuteNs;

Request selftest_request(const Options& options) {
  Selection selection = selection_of(options);
  if (selection.suites.empty() && selection.cases.empty()) {
    selection.suites = {"quick"};
    selection.pass = selection.pass.value_or(Pass::forward);
  }
  const BuildSpec spec = build_specs_of(options, load_config(options.config)).front();
  return check_request({spec, spec}, settings_of(options, {spec}), selection);
}

void keep_timeable_rows(std::vector<RowState>& states) {
  std::erase_if(states, [](const RowState& state) {
    if (is_timeable(state)) return false;
    const Sides<SideResult>& sides = state.result.sides;
    log_warning(state.row.case_text + " " + name_of(state.result.pass) + " is left out, " +
                name_of(state.result.verdict) + ": " +
                sides[sides[kBase].reason.empty() ? kNew : kBase].reason);
    return true;
  });
  if (states.empty()) throw InputError("the build can run none of the rows; choose other cases");
}

}  // namespace

int run_selftest(const Options& options) {
  const std::vector<Destination> destinations = destinations_of(options);
  Setup setup = set_up(selftest_request(options));
  Rig& rig = *setup.rig;
  inspect_rows(rig, setup.states, [](std::size_t /*row*/) {});
  keep_timeable_rows(setup.states);

  const double budget_ns = rig.settings.budget_ns.value_or(kDefaultBudgetNs);
  log_info("comparing " + options.operands.front() + " with itself for " +
           format_duration(budget_ns));
  SelftestResult result = run_trials(rig, setup.states, budget_ns);
  result.machine = describe_machine(own_resources());
  advise(result);
  log_wall_profile(rig.profile);
  deliver(destinations, options, [&](const Format& format, const ReportStyle& /*style*/) {
    return format.name == "json" ? render_selftest_json(result) : render_selftest_table(result);
  });
  return result.interrupted ? kExitInterrupted : kExitDone;
}

}  // namespace opdiff
