#pragma once

// Turns a hunt's leads into rows of its run, and measures those as any comparison does: in fresh
// processes, and with no use of the times that chose them.

#include <set>
#include "harness/runs/run.hpp"
#include "harness/store/run_writer.hpp"

namespace opdiff {

// What checking a lead and proving it will take, beside the start of each round's workers.
double confirmation_ns(const Testbed& testbed, const Trial& lead);
double confirmation_starts_ns(const Testbed& testbed);

// Rows that earlier calls left undecided go on too. `deadline_ns` is on the clock of awake_ns().
void confirm_rows(Run& run, RunWriter& writer, const std::vector<Row>& rows, double share_factor,
                  double deadline_ns);

// Names the function that lost the most time in each slower family that lacks one, and gives the
// positions of the trials that it changed. Throws InputError if sampling is not possible here.
std::set<std::size_t> name_functions(Run& run, Hunt& hunt, double deadline_ns);

}  // namespace opdiff
