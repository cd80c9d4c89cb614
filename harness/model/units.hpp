#pragma once

// Parses and prints times, percentages and sizes as people type and read them.

#include <string>
#include <string_view>

namespace opdiff {

constexpr double kMicrosecondNs = 1e3;
constexpr double kMillisecondNs = 1e6;
constexpr double kSecondNs = 1e9;
constexpr double kMinuteNs = 60e9;

// "500ms", "90s", "2m", "1m30s", "1h"; a bare number is seconds. Throws InputError.
double parse_duration_ns(std::string_view text);

// "3%" is 0.03. A bare number could mean either, and is refused. Throws InputError.
double parse_percentage(std::string_view text);

// Rounded up, and readable by parse_duration_ns: "4.5s", "2m", "2m30s".
std::string format_duration(double ns);
std::string format_percentage(double fraction);

// A speed change is (base - new) / base in time, so a positive one is faster. `ratio` is new /
// base.
double speed_change_percent(double ratio);
std::string format_speed_number(double ratio);  // "-9.8"
// Past twofold, a percentage such as -4330% tells a reader less than a factor does.
bool is_past_twofold(double ratio);
std::string format_factor(double ratio);        // "3.23x", in either direction
std::string format_speed_change(double ratio);  // "-9.8%", or "3.23x slower"

std::string format_slowdown(double ratio);  // "9.8% slower", "2.1% faster" or "3.23x slower"

// A call's time to four digits, in the unit that suits `scale_ns`, so that a row can share one.
std::string format_time(double ns, double scale_ns);
std::string format_time(double ns);
std::string format_bytes(double bytes);

// A relative error: "2.1e-7", or "0".
std::string format_error(double error, int digits = 2);

// "1 row", "2 rows".
std::string counted(std::size_t count, std::string_view noun);

}  // namespace opdiff
