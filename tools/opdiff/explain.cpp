// The verb that tells where one row of a stored run lost its time, and how far the change reaches.

#include "harness/repro/repro.hpp"
#include "harness/store/run_reader.hpp"
#include "harness/store/schema.hpp"
#include "reports/explanation.hpp"
#include "reports/summary.hpp"
#include "tools/opdiff/inputs.hpp"
#include "tools/opdiff/output.hpp"
#include "tools/opdiff/stored_flags.hpp"

namespace opdiff {
namespace {

struct ExplainArguments {
  RunFlags given;
  MaybeText pass;
  OutputFlags output{{"table", "markdown", "json", "html"}};

  Flags flags() {
    return reworded(
        Flags{{"--pass", "PASS", &pass, "forward or backward (the one with the worse verdict)"},
              {"--budget", "TIME", &given.timing.budget,
               "The time for the cases around it (12s; 1m for a framework)"}} +
            given.builds.flags() + given.builds.side_flags() + output.flags(),
        {{"--jobs", ""},
         {"--threads", "Threads of a worker (as in the run)"},
         {"--details", "List every function"}});
  }

  int run(const Texts& operands) const {
    const Delivery delivery(kExplain, output, run_inputs(given, {}));
    Database database = open_store(output.database, Access::existing);
    Comparison stored = load_comparison(database, find_run(database, operands[0]));
    const std::string case_text = find_case(stored, operands[1]);
    const auto wanted = selection_of({{}, {}, {}, {}, pass}).pass;
    std::erase_if(stored.rows, [&](const RowResult& row) {
      return row.case_text != case_text || row.pass != wanted.value_or(row.pass);
    });
    if (stored.rows.empty())
      throw InputError("the run has only the other pass of that case; leave out --pass");
    const Explanation found =
        explain_stored(stored.run, *std::ranges::min_element(stored.rows, is_worse), given,
                       [&](const RunSpec& spec) { return delivery.guarded(spec); });
    delivery.send([&](const Format& format, const ReportStyle& style) {
      return format.name == "json"   ? render_explanation_json(found)
             : format.name == "html" ? render_explanation_html(found)
             : format.name == "markdown"
                 ? render_explanation_markdown(found)
                 : render_explanation_table(found, style.colour, style.details);
    });
    return kExitDone;
  }
};

}  // namespace

const Verb kExplain = {
    "explain",
    "Name the function that lost a row's time, and show how far the change reaches",
    {"RUN", "CASE"},
    "opdiff explain latest aten.sinh:self=512x512 -o why.html",
    invocation<ExplainArguments>};

}  // namespace opdiff
