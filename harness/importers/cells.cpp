#include "harness/importers/cells.hpp"

#include <algorithm>
#include <array>

#include "operators/core/text.hpp"

namespace opdiff {
namespace {

constexpr std::size_t kLongestHeading = 200;
constexpr std::string_view kCountedThings =
    " it iter iters items calls img images samples tok tokens elem elements bytes kb mb gb flop ";

struct TimeUnit {
  const char* symbol;
  double ns;
  std::string_view spellings;
};

// A microsecond may have the micro sign, or a Greek mu in either case.
constexpr std::array<TimeUnit, 6> kTimeUnits = {
    {{"ns", 1, " ns nsec nanoseconds "},
     {"us", 1e3, " us \u00B5s \u03BCs \u039Cs usec microseconds "},
     {"ms", 1e6, " ms msec milliseconds "},
     {"s", 1e9, " s sec secs second seconds "},
     {"min", 60e9, " min mins minute minutes "},
     {"h", 3600e9, " h hour hours "}}};

const TimeUnit* unit_called(const std::string& word) {
  // "2S" is a machine with two sockets.
  if (word.empty() || word == "S" || word == "H") return nullptr;
  const std::string lower = lower_case(word);
  const auto* found = std::ranges::find_if(
      kTimeUnits, [&](const TimeUnit& unit) { return is_among(lower, unit.spellings); });
  return found == kTimeUnits.end() ? nullptr : found;
}

std::size_t end_of_number(const std::string& cell) {
  return cell.find_last_of(kDigits) + 1;
}

// The marks of a whole number must stand between groups of three digits, as in 1,234,567.
bool has_thousands_at(char mark, const std::string& whole) {
  const std::vector<std::string> groups = split(whole.substr(whole.starts_with('-') ? 1 : 0), mark);
  return std::ranges::all_of(groups, [&](const std::string& group) {
    const bool has_size = &group == &groups.front()
                              ? !group.empty() && group.size() <= 3 && group[0] != '0'
                              : group.size() == 3;
    return has_size && group.find_first_not_of(kDigits) == std::string::npos;
  });
}

}  // namespace

std::optional<double> nanoseconds_in(const std::string& unit) {
  const TimeUnit* found = unit_called(unit);
  return found == nullptr ? std::nullopt : std::optional(found->ns);
}

std::optional<double> seconds_on_clock(std::string text) {
  const bool has_letters = text.ends_with('s');
  if (has_letters) {
    text.pop_back();
    std::erase(text, ' ');
    std::ranges::replace(text, 'h', ':');
    std::ranges::replace(text, 'm', ':');
  }
  std::ranges::replace(text, ',', '.');
  const std::vector<std::string> parts = split(text, ':');
  if (parts.size() < 2 || parts.size() > 3 || (has_letters && parts.back().empty()) ||
      text.find_first_not_of("0123456789:.") != std::string::npos)
    return std::nullopt;
  double seconds = 0;
  for (const std::string& part : parts) {
    const std::optional<double> number = parse_real(part);
    const bool is_sixtieth = has_letters || std::min(part.find('.'), part.size()) == 2;
    if (!number || (&part != &parts.front() && (!is_sixtieth || *number >= 60)))
      return std::nullopt;
    seconds = 60 * seconds + *number;
  }
  return seconds;
}

std::optional<double> number_with(DecimalMark mark, const std::string& cell) {
  const char decimal = mark == DecimalMark::point ? '.' : ',';
  const char thousands = mark == DecimalMark::point ? ',' : '.';
  std::string text = cell.substr(0, end_of_number(cell));
  if (text.find_first_of("' \xE2") != std::string::npos) {
    for (const char* gap : {"'", "\u2019", " ", "\u202F"}) text = replace_all(text, gap, "");
    if (text.starts_with("\u2212")) text.replace(0, 3, "-");
  }
  if (const std::size_t last = text.rfind(thousands); last != std::string::npos) {
    const std::size_t end = text.find(decimal);
    if (last > end || !has_thousands_at(thousands, text.substr(0, end))) return std::nullopt;
    std::erase(text, thousands);
  }
  std::ranges::replace(text, ',', '.');
  return parse_real(text);
}

std::optional<Quantity> quantity_in(const std::string& cell, DecimalMark mark) {
  if (cell.find_first_of(":m") != std::string::npos) {
    if (const auto seconds = seconds_on_clock(cell)) return Quantity{*seconds, "s"};
  }
  const std::size_t end = end_of_number(cell);
  std::string unit(trim(cell.substr(end)));
  if (const TimeUnit* known = unit_called(unit))
    unit = known->symbol;
  else if (!unit.empty() && (cell[end] != ' ' || unit.ends_with(" ago")))
    return std::nullopt;
  std::optional<double> number = number_with(mark, cell);
  if (!number)
    number =
        number_with(mark == DecimalMark::point ? DecimalMark::comma : DecimalMark::point, cell);
  return number ? std::optional(Quantity{*number, unit}) : std::nullopt;
}

std::optional<double> converted(const Quantity& quantity, const std::string& unit) {
  if (quantity.unit == unit) return quantity.number;
  const std::optional<double> from_ns = nanoseconds_in(quantity.unit);
  const std::optional<double> to_ns = nanoseconds_in(unit);
  return from_ns && to_ns ? std::optional(quantity.number * *from_ns / *to_ns) : std::nullopt;
}

bool is_missing(const std::string& cell) {
  return cell.empty() || is_among(lower_case(cell), " - na n/a #n/a nan null none ");
}

std::vector<std::string> words_of(const std::string& text) {
  std::string spaced = lower_case(text.substr(0, kLongestHeading));
  for (const char* wide_bracket : {"\uFF08", "\uFF09"})
    spaced = replace_all(spaced, wide_bracket, " ");
  std::ranges::replace_if(
      spaced,
      [](char letter) {
        return std::string_view("()[]_,:/*\n").find(letter) != std::string_view::npos;
      },
      ' ');
  std::vector<std::string> words = split(spaced, ' ');
  for (std::string& word : words) {
    if (word.ends_with('.')) word.pop_back();
  }
  std::erase(words, "");
  return words;
}

bool is_among(const std::string& word, std::string_view list) {
  return word.find(' ') == std::string::npos &&
         list.find(" " + word + " ") != std::string_view::npos;
}

bool has_any(const std::vector<std::string>& words, std::string_view list) {
  return std::ranges::any_of(words, [&](const std::string& word) { return is_among(word, list); });
}

std::string unit_named_in(const std::string& text) {
  // In a heading, "min" may be the minimum, "h" a height and "second" the one after the first.
  for (const std::string& word : words_of(text)) {
    const TimeUnit* unit = unit_called(word);
    if (unit != nullptr && unit->ns <= 1e9 && word != "second") return unit->symbol;
  }
  return lower_case(text).find("(minutes)") == std::string::npos ? "" : "min";
}

bool names_a_rate(const std::string& text) {
  const std::vector<std::string> words = words_of(replace_all(text, "/", " per "));
  // "Time/s" and "old/ms" are how physicists write "Time (s)" and "old (ms)".
  if (has_any(words, kTimeWords)) return false;
  const std::size_t slash = text.find('/');
  const bool counts = slash == std::string::npos || has_any(words, kCountedThings) ||
                      text.find_first_of(")]", slash) < text.find_first_of("([", slash);
  const auto is_per_time = [&](const std::string& word, const std::string& next) {
    return word == "per" && next != "h" && nanoseconds_in(next).value_or(0) >= (counts ? 1 : 1e9);
  };
  return std::adjacent_find(words.begin(), words.end(), is_per_time) != words.end() ||
         lower_case(text).find("ops/") != std::string::npos ||
         (has_any(words, " fps qps hz throughput bandwidth flops mflops gflops tflops ") &&
          unit_named_in(text).empty());
}

bool holds_units(const std::string& heading, const std::string& first_cell) {
  if (first_cell.find_first_of(kDigits) != std::string::npos) return false;
  const std::vector<std::string> words = words_of(heading);
  return (!words.empty() && is_among(words.back(), " unit units ") &&
          (words.size() == 1 || is_among(words[0], kTimeWords))) ||
         is_among(first_cell, " ns us \u00B5s \u03BCs ms s ");
}

bool names_a_total(const std::string& cell) {
  constexpr std::string_view kTotals = " total totals subtotal overall geomean geometric gesamt ";
  const std::vector<std::string> words = words_of(cell.substr(0, cell.find('(')));
  return has_any(words, kTotals) && std::ranges::all_of(words, [&](const std::string& word) {
           return is_among(word, kTotals) || is_among(word, " grand time mean average ");
         });
}

bool names_a_statistic(const std::string& cell) {
  return is_among(join(words_of(cell), " "), " sum summe mean average avg median ");
}

std::string short_list(std::vector<std::string> items, std::size_t most) {
  const std::size_t count = items.size();
  items.resize(std::min(count, most));
  return join(items, ", ") + (count > most ? " and " + std::to_string(count - most) + " more" : "");
}

std::string list_of_lines(const std::vector<std::size_t>& numbers) {
  std::vector<std::string> items;
  items.reserve(numbers.size());
  for (const std::size_t number : numbers) items.push_back(std::to_string(number));
  return short_list(std::move(items), 20);
}

}  // namespace opdiff
