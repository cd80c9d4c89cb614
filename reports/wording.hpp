#pragma once

// The phrases and numbers that several formats share, so that the formats cannot disagree.

#include <optional>
#include <string>
#include <vector>

#include "harness/model/comparison.hpp"
#include "harness/model/units.hpp"

namespace opdiff {

// "-9.8..-5.1", in percent of speed change, or "3.17x..3.29x" past twofold. Empty until the row has
// enough rounds.
std::string format_interval(const RowResult& row);
std::string format_interval(const std::optional<double>& ratio_low,
                            const std::optional<double>& ratio_high);

// "1.204..1.251 ms"
std::string format_time_interval(double low_ns, double high_ns);

// "-9.8% slower", "3.23x slower" or "3.23x slower, unsure"
std::string change_and_verdict(const RowResult& row);

// GFLOP/s for a row that is mostly arithmetic, else GB/s.
std::string format_rate(const RowResult& row, const std::optional<double>& call_ns);
std::string format_rate_number(double rate);

// Of the output that agrees least: "6.3", or "bits". Empty if the sides were not compared.
std::string least_agreement(const RowResult& row);

// "grad_lhs bit for bit, grad_rhs to 6.3 digits"
std::string describe_agreements(const RowResult& row);

// "lhs=8x4 rhs=4x2"
std::string inputs_of(const RowResult& row);

// "dot:lhs=8x4,rhs=4x2 forward"
std::string row_name(const std::string& case_text, Pass pass);

// The row's reason and notes.
std::vector<std::string> remarks_on(const RunRecord& run, const RowResult& row);

// At most that many bytes, ending in "..." if it was cut.
std::string clipped(const std::string& text, std::size_t most_bytes);

// The name, with the version, device and variables where they tell the sides apart.
std::string build_label(const RunRecord& run, std::size_t side);

// "numpy 1.24.4 -> 1.25.0, six none -> 1.17". It is empty if no package differs.
std::string differing_packages(const RunRecord& run);

// "AMD EPYC, 2 threads, threshold 3%"
std::string conditions_line(const RunRecord& run);

// The stored warnings, and one for a run that did not finish.
std::vector<std::string> warnings_of(const RunRecord& run);

// Numbers each distinct text in the order it is first met.
class Footnotes {
 public:
  // " (1,2)" for the row's reason and notes, or nothing.
  std::string marks_for(const RunRecord& run, const RowResult& row);
  const std::vector<std::string>& texts() const { return texts_; }

 private:
  std::vector<std::string> texts_;
};

}  // namespace opdiff
