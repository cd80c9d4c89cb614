#include "harness/importers/decimal_mark.hpp"

#include <fmt/format.h>

#include <cmath>
#include <map>
#include <utility>

#include "operators/core/text.hpp"

namespace opdiff {
namespace {

struct MarkEvidence {
  bool has_points = false;  // some number, such as 12.5, can be read in no other way
  bool has_commas = false;
  const ValueCell* doubtful_point = nullptr;  // the first such as 1.050
  const ValueCell* doubtful_comma = nullptr;
  bool is_beside_whole = false;   // as 1.050 is beside 950
  bool leaps_with_point = false;  // a benchmark goes from 950 to 1.05, and with a comma to 1050
};

void add_evidence(MarkEvidence& evidence, const std::vector<ValueCell>& group) {
  bool has_whole = false;
  bool has_doubt = false;
  // The last readings of each subject in each unit.
  std::map<std::pair<std::size_t, std::string>, std::pair<double, double>> last;
  for (const ValueCell& cell : group) {
    const std::optional<double> with_point = number_with(DecimalMark::point, cell.text);
    const std::optional<double> with_comma = number_with(DecimalMark::comma, cell.text);
    if (!with_point || !with_comma) {
      evidence.has_points = evidence.has_points || with_point;
      evidence.has_commas = evidence.has_commas || with_comma;
      continue;
    }
    const std::string unit = cell.text.substr(cell.text.find_last_of(kDigits) + 1);
    const std::pair readings(*with_point, *with_comma);
    const auto [point_before, comma_before] =
        std::exchange(last.try_emplace({cell.subject, unit}, readings).first->second, readings);
    if (std::abs(std::log(*with_point / point_before)) >
        1 + std::abs(std::log(*with_comma / comma_before)))
      evidence.leaps_with_point = true;
    if (*with_point == *with_comma) {
      has_whole = true;
    } else {
      has_doubt = true;
      const ValueCell*& first = cell.text.find(',') == std::string::npos ? evidence.doubtful_point
                                                                         : evidence.doubtful_comma;
      if (first == nullptr) first = &cell;
    }
  }
  evidence.is_beside_whole = evidence.is_beside_whole || (has_whole && has_doubt);
}

}  // namespace

DecimalMark find_decimal_mark(const Sheet& sheet,
                              const std::vector<std::vector<ValueCell>>& groups) {
  MarkEvidence evidence;
  for (const std::vector<ValueCell>& group : groups) add_evidence(evidence, group);
  const auto [has_points, has_commas, doubtful_point, doubtful_comma, is_beside_whole,
              leaps_with_point] = evidence;
  const ValueCell* doubtful = doubtful_comma == nullptr ? doubtful_point : doubtful_comma;
  if (has_commas && !has_points) return DecimalMark::comma;
  if (doubtful == nullptr) return DecimalMark::point;
  // Spreadsheets separate by commas where the decimal mark is a point, and else by semicolons.
  const bool has_semicolons = sheet.separator == ';';
  if (!has_commas && sheet.separator == ',' && !leaps_with_point) return DecimalMark::point;
  if (!has_commas && has_points && (!has_semicolons || doubtful_comma == nullptr))
    return DecimalMark::point;
  // Where every number has three digits after the usual mark, a fixed format has printed them.
  if (!has_commas && !has_points && !is_beside_whole && !leaps_with_point) {
    if (doubtful_comma == nullptr && !has_semicolons) return DecimalMark::point;
    if (doubtful_point == nullptr && (has_semicolons || sheet.separator == kNoSeparator))
      return DecimalMark::comma;
  }
  throw AmbiguousFile(fmt::format(
      "{}{} is {} with --decimal point, and {} with --decimal comma, since its mark may be a "
      "decimal one or stand between the thousands; give one of the two",
      place_in(sheet.path, doubtful->line_number), in_quotes(doubtful->text),
      number_with(DecimalMark::point, doubtful->text).value_or(0),
      number_with(DecimalMark::comma, doubtful->text).value_or(0)));
}

}  // namespace opdiff
