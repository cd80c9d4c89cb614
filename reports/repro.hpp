#pragma once

// Renders the files that `repro` writes for a library's maintainers. The comparison that these
// functions get holds only the rows of one case.

#include "harness/model/comparison.hpp"
#include "harness/model/round.hpp"

namespace opdiff {

// `explanation` is Markdown, and may be empty. `attachments` names each other file of the folder,
// with what it holds.
std::string render_issue(const Comparison& comparison, const std::string& explanation,
                         const std::string& benchdnn, const NamedTexts& attachments);
std::string render_environment(const RunRecord& run, Side side);
std::string rerun_command(const Comparison& comparison);

// A Python file that times the row with no opdiff. The row must have a reproducer.
std::string reproducer_name(const RowResult& row);
std::string render_reproducer(const RunRecord& run, const RowResult& row);
std::string render_requirements(const NamedTexts& packages);

constexpr const char* kSamplesHeading = "pass,round,side,batch,calls,batch_ns,failure\n";
std::string sample_lines(Pass pass, int round, const RoundSample& sample);

}  // namespace opdiff
