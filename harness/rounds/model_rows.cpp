#include "harness/rounds/model_rows.hpp"

#include <algorithm>
#include <cmath>

#include "operators/core/text.hpp"

namespace opdiff {
namespace {

constexpr double kMainPart = 0.9;
constexpr double kPartOfThreshold = 0.1;

// The side on which a part takes more of the model counts, since it may have grown from nothing.
double share_of_model(const ListedRow& part, const Sides<double>& totals_ns) {
  double share = 0;
  for (const Side side : kSides) {
    if (totals_ns[side] > 0)
      share = std::max(share, part.calls[side] * part.call_ns[side] / totals_ns[side]);
  }
  return share;
}

// Rounds up to 1, 2 or 5 times a power of ten.
double rounded_up(double value) {
  const double power = std::pow(10, std::floor(std::log10(value)));
  for (const double step : {1, 2, 5}) {
    if (step * power >= value) return step * power;
  }
  return 10 * power;
}

}  // namespace

void raise_thresholds_of_small_parts(const std::vector<ListedRow>& listed, double threshold,
                                     std::vector<RowState>& states) {
  Sides<double> totals_ns{};
  for (const ListedRow& row : listed) {
    for (const Side side : kSides) totals_ns[side] += row.calls[side] * row.call_ns[side];
  }
  std::vector<const ListedRow*> largest_first;
  largest_first.reserve(listed.size());
  for (const ListedRow& row : listed) largest_first.push_back(&row);
  std::ranges::sort(largest_first, {}, [&](auto* row) { return -share_of_model(*row, totals_ns); });
  Sides<double> covered_ns{};
  double least_main_share = 0;
  for (const ListedRow* row : largest_first) {
    if (std::ranges::all_of(
            kSides, [&](Side side) { return covered_ns[side] >= kMainPart * totals_ns[side]; }))
      break;
    for (const Side side : kSides) covered_ns[side] += row->calls[side] * row->call_ns[side];
    least_main_share = share_of_model(*row, totals_ns);
  }
  for (RowState& state : states) {
    if (!is_part(state.result) || state.result.threshold != threshold) continue;
    const double share = std::max(share_of_model(state.row.use.listed.value(), totals_ns), 1e-6);
    if (share < std::min(least_main_share, kPartOfThreshold))
      state.result.threshold = rounded_up(kPartOfThreshold * threshold / share);
  }
}

std::map<std::string, std::vector<std::int64_t>> ask_for_parts(Worker& worker) {
  std::map<std::string, std::vector<std::int64_t>> batches_ns;
  for (const Message& line : worker.ask_lines({"parts"}, "done")) {
    for (const std::string& text : line.every("ns"))
      batches_ns[line.find("case").value_or("")].push_back(parse_integer(text).value_or(0));
  }
  return batches_ns;
}

RoundSample sample_of_part(const PartsSample& parts, const ListedRow& part) {
  RoundSample sample = parts.whole;
  for (const Side side : kSides) {
    std::vector<std::int64_t>& batches_ns = sample.batches_ns[side];
    const std::size_t count = part.calls[side] > 0 ? batches_ns.size() : 0;
    const auto found = parts.batches_ns[side].find(part.case_text);
    // A call that this process did not make took none of its time.
    batches_ns =
        found == parts.batches_ns[side].end() ? std::vector<std::int64_t>() : found->second;
    batches_ns.resize(count);
    sample.calls[side] *= std::max<std::int64_t>(1, std::llround(part.calls[side]));
  }
  return sample;
}

}  // namespace opdiff
