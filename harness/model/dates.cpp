#include "harness/model/dates.hpp"

#include <array>
#include <ctime>

#include "operators/core/error.hpp"
#include "operators/core/text.hpp"

namespace opdiff {
namespace {

std::string utc_text(std::time_t time) {
  std::tm fields{};
  std::array<char, 64> text{};
  gmtime_r(&time, &fields);
  return {text.data(), std::strftime(text.data(), text.size(), "%FT%TZ", &fields)};
}

}  // namespace

std::string utc_now(double seconds_ago) {
  return utc_text(std::time(nullptr) - static_cast<std::time_t>(seconds_ago));
}

std::string parse_date(std::string_view text) {
  const std::string typed(trim(text));
  for (const std::string day : {"%Y-%m-%d", "%Y/%m/%d"}) {
    for (const char* rest :
         {"", "T%H:%M", "T%T", "T%H:%M%z", "T%T%z", " %H:%M", " %T", " %H:%M %z", " %T %z"}) {
      std::tm fields{};
      const char* end = strptime(typed.c_str(), (day + rest).c_str(), &fields);
      if (end == nullptr || *end != '\0' || fields.tm_year < 70) continue;
      const int day_of_month = fields.tm_mday;
      const long offset_s = fields.tm_gmtoff;
      const std::time_t time = timegm(&fields);
      // timegm turns the 30th of February into a day of March.
      if (fields.tm_mday == day_of_month) return utc_text(time - offset_s);
    }
  }
  throw InputError(in_quotes(text) +
                   " is not a date; write it as 2026-03-01 or 2026-03-01T02:30:00+01:00");
}

}  // namespace opdiff
