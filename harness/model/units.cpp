#include "harness/model/units.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <map>

#include "operators/core/error.hpp"
#include "operators/core/text.hpp"

namespace opdiff {

double parse_duration_ns(std::string_view text) {
  static const std::map<std::string, double> units = {
      {"ms", kMillisecondNs}, {"s", kSecondNs},   {"sec", kSecondNs},
      {"m", kMinuteNs},       {"min", kMinuteNs}, {"h", 60 * kMinuteNs}};
  std::string rest = lower_case(trim(text));
  if (parse_real(rest)) rest += "s";
  double total_ns = 0;
  while (!rest.empty()) {
    const auto unit_at = std::min(rest.find_first_not_of("0123456789. "), rest.size());
    const auto unit_end = std::min(rest.find_first_of("0123456789. ", unit_at), rest.size());
    const auto number = parse_real(rest.substr(0, unit_at));
    const auto unit = units.find(rest.substr(unit_at, unit_end - unit_at));
    if (!number || unit == units.end()) {
      throw InputError(in_quotes(text) + " is not a duration; write one such as 500ms, 90s or 2m");
    }
    total_ns += *number * unit->second;
    rest.erase(0, unit_end);
  }
  if (total_ns < kMillisecondNs || total_ns > 7 * 24 * 60 * kMinuteNs) {
    throw InputError(in_quotes(text) + " is out of range; give from 1ms to 168h");
  }
  return total_ns;
}

double parse_percentage(std::string_view text) {
  const std::string_view typed = trim(text);
  const auto number =
      typed.ends_with('%') ? parse_real(typed.substr(0, typed.size() - 1)) : std::nullopt;
  if (!number) {
    throw InputError(in_quotes(text) + " is not a percentage; write it with its sign, as in 2.5%");
  }
  if (*number <= 0 || *number > 1000) {
    throw InputError(in_quotes(text) + " is out of range; give more than 0% and at most 1000%");
  }
  return *number / 100;
}

std::string format_duration(double ns) {
  if (ns < kSecondNs) return fmt::format("{:.0f}ms", std::ceil(ns / kMillisecondNs));
  if (ns < 10 * kSecondNs) return fmt::format("{:g}s", std::ceil(ns / 1e8) / 10);
  const auto seconds = static_cast<std::int64_t>(std::ceil(ns / kSecondNs));
  if (seconds < 60) return fmt::format("{}s", seconds);
  if (seconds % 60 == 0 || seconds > 600) return fmt::format("{}m", (seconds + 59) / 60);
  return fmt::format("{}m{}s", seconds / 60, seconds % 60);
}

std::string format_percentage(double fraction) {
  return fmt::format("{:g}%", fraction * 100);
}

std::string format_time(double ns, double scale_ns) {
  double unit_ns = 1;
  const char* unit = "ns";
  for (const char* larger : {"us", "ms", "s"}) {
    if (scale_ns < 999.95 * unit_ns) break;
    unit_ns *= 1000;
    unit = larger;
  }
  const double value = ns / unit_ns;
  const int decimals = value < 9.9995 ? 3 : value < 99.995 ? 2 : value < 999.95 ? 1 : 0;
  return fmt::format("{:.{}f} {}", value, decimals, unit);
}

std::string format_time(double ns) {
  return format_time(ns, ns);
}

std::string format_speed_number(double ratio) {
  const double percent = speed_change_percent(ratio);
  if (std::abs(percent) < 0.05) return "0.0";
  return fmt::format("{:+.{}f}", percent, std::abs(percent) < 99.95 ? 1 : 0);
}

double speed_change_percent(double ratio) {
  return 100 * (1 - ratio);
}

bool is_past_twofold(double ratio) {
  return std::max(ratio, 1 / ratio) > 2;
}

std::string format_factor(double ratio) {
  const double factor = std::max(ratio, 1 / ratio);
  return fmt::format("{:.{}f}x", factor, factor < 10 ? 2 : 0);
}

std::string format_slowdown(double ratio) {
  if (is_past_twofold(ratio)) return format_speed_change(ratio);
  return fmt::format("{:.1f}% {}", std::abs(speed_change_percent(ratio)),
                     ratio > 1 ? "slower" : "faster");
}

std::string format_speed_change(double ratio) {
  if (!is_past_twofold(ratio)) return format_speed_number(ratio) + "%";
  return format_factor(ratio) + (ratio > 1 ? " slower" : " faster");
}

std::string format_bytes(double bytes) {
  const char* unit = "B";
  for (const char* larger : {"kB", "MB", "GB", "TB"}) {
    if (bytes < 999.5) break;
    bytes /= 1000;
    unit = larger;
  }
  return fmt::format("{:.{}f} {}", bytes, bytes > 0 && bytes < 9.95 ? 1 : 0, unit);
}

std::string format_error(double error, int digits) {
  if (error == 0) return "0";
  std::string text = fmt::format("{:.{}e}", error, digits - 1);
  const auto exponent = text.find('e');
  if (exponent != std::string::npos && text[exponent + 2] == '0') text.erase(exponent + 2, 1);
  return text;
}

std::string counted(std::size_t count, std::string_view noun) {
  return fmt::format("{} {}{}", count, noun, count == 1 ? "" : "s");
}

}  // namespace opdiff
