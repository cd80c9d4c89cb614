// Reads training logs, with lines such as "pass=2, batch=453, loss=0.024, elapse=0.0319".
#include <algorithm>
#include <array>
#include <cmath>
#include <map>

#include "harness/importers/readers.hpp"
#include "harness/importers/sheet.hpp"
#include "harness/model/units.hpp"
#include "operators/core/error.hpp"
#include "operators/core/text.hpp"

namespace opdiff {
namespace {

constexpr std::size_t kLongestStepLine = 2000;
constexpr std::size_t kMostSteps = 1'000'000;

// A step's time is the first of these figures that its line has.
constexpr std::array kTimeNames = {"step_time",  "iter_time",  "batch_time", "elapse",
                                   "elapsed",    "time",       "duration",   "elapsed_time",
                                   "train_time", "total_time", "wall_time",  "wall"};

using Figures = std::map<std::string, Quantity>;

bool is_digit(char letter) {
  return letter >= '0' && letter <= '9';
}

// Splits a line into words and numbers. A unit becomes a word of its own.
std::vector<std::string> tokens_of(std::string line) {
  // A comma between digits is a decimal one in a line without points. In other lines it may stand
  // between the thousands of a whole number.
  const bool has_decimal_commas = line.find('.') == std::string::npos;
  std::vector<std::string> tokens(1);
  for (std::size_t at = 0; at < line.size(); ++at) {
    if (line[at] == ',' && at > 0 && is_digit(line[at - 1]) && is_digit(line[at + 1])) {
      const std::size_t end = std::min(line.find_first_not_of("0123456789", at + 1), line.size());
      if (!has_decimal_commas && end == at + 4 && parse_integer(tokens.back())) continue;
      if (has_decimal_commas) line[at] = '.';
    }
    const bool is_in_clock =
        line[at] == ':' && at > 0 && is_digit(line[at - 1]) && is_digit(line[at + 1]);
    const bool separates = !is_in_clock && std::string_view(" \t,;:=|/()[]\"'").find(line[at]) !=
                                               std::string_view::npos;
    const bool starts_unit = at > 0 && is_digit(line[at - 1]) &&
                             std::string_view("hmnus%").find(line[at]) != std::string_view::npos;
    if ((separates || starts_unit) && !tokens.back().empty()) tokens.emplace_back();
    if (!separates) tokens.back() += line[at];
  }
  return tokens;
}

std::optional<double> seconds_in(const std::string& unit) {
  const std::optional<double> ns = nanoseconds_in(unit == "m" ? "min" : unit);
  return ns ? std::optional(*ns / kSecondNs) : std::nullopt;
}

bool is_step(const std::string& word) {
  return word == "step" || word == "batch" || word == "iter" || word == "iters" ||
         word.starts_with("iteration");
}

// These figures are never times, even if a unit follows, as in "loss 2.3 ms/batch 12".
bool has_no_unit(const std::string& name) {
  return name.ends_with("loss") || name == "epoch" || name == "lr" || name == "err" ||
         name == "error";
}

// Reads "0.5", "30 ms", "1 m 30 s" or "01:32". A time with a unit is returned in seconds.
std::optional<Quantity> quantity_at(const std::string& name, std::span<const std::string> tokens) {
  if (tokens[0] == "nan") return Quantity{NAN, ""};
  std::optional<double> number = parse_real(tokens[0]);
  if (!number) number = seconds_on_clock(tokens[0]);
  if (!number) return std::nullopt;
  if (!seconds_in(tokens[1]) || has_no_unit(name) || is_step(name))
    return Quantity{*number, tokens[1]};
  double seconds = 0;
  for (; tokens.size() > 2 && parse_real(tokens[0]) && seconds_in(tokens[1]);
       tokens = tokens.subspan(2))
    seconds += parse_real(tokens[0]).value_or(0) * seconds_in(tokens[1]).value_or(0);
  return Quantity{seconds, "s"};
}

Figures figures_of(const std::string& line) {
  const std::string lower = lower_case(line.substr(0, kLongestStepLine));
  std::vector<std::string> tokens = tokens_of(lower);
  tokens.resize(tokens.size() + 3);
  const auto has = [&](const std::vector<std::string>& parts) {
    return lower.find(join(parts, "")) != std::string::npos;
  };
  Figures figures;
  for (std::size_t at = 0; at + 3 < tokens.size(); ++at) {
    const bool is_of_unit =
        at > 0 && seconds_in(tokens[at - 1]) && has({tokens[at - 1], "/", tokens[at]});
    const bool is_of_testing = at > 0 && (tokens[at - 1].starts_with("val") ||
                                          tokens[at - 1] == "test" || tokens[at - 1] == "eval");
    if (const auto quantity = quantity_at(tokens[at], std::span(tokens).subspan(at + 1));
        quantity && !is_of_testing && !is_of_unit)
      figures.emplace(tokens[at], *quantity);
    // A step's time may be written as "12ms/step", "ms/batch 12" or "per iteration (ms): 12".
    const auto add_time = [&](const std::string& number, const std::string& unit,
                              const std::string& step) {
      if (!parse_real(number) || !seconds_in(unit) || !is_step(step)) return;
      figures.emplace("step_time",
                      Quantity{parse_real(number).value_or(0) * seconds_in(unit).value_or(0), "s"});
    };
    const bool is_taken = at > 0 && has_no_unit(tokens[at - 1]);
    if (!is_taken &&
        (has({tokens[at], tokens[at + 1], "/"}) || has({tokens[at], " ", tokens[at + 1], "/"})))
      add_time(tokens[at], tokens[at + 1], tokens[at + 2]);
    if (has({tokens[at], "/", tokens[at + 1]}))
      add_time(tokens[at + 2], tokens[at], tokens[at + 1]);
    add_time(tokens[at + 2], tokens[at + 1], tokens[at]);
  }
  return figures;
}

std::optional<Quantity> first_of(const Figures& figures, std::initializer_list<const char*> names) {
  for (const char* name : names) {
    if (const auto found = figures.find(name); found != figures.end()) return found->second;
  }
  return std::nullopt;
}

}  // namespace

SavedSides read_step_log(const Path& path, const std::string& text, const ReadingOptions& options) {
  if (lower_case(text).find("loss") == std::string::npos) return {};
  SavedResults results = results_of_format("a training log");
  std::vector<double> numbers;
  bool are_epochs = true;
  std::vector<std::size_t> skipped;
  for_each_line(text, [&](std::size_t line_number, const std::string& line) {
    if (lower_case(line).find("loss") == std::string::npos) return;
    const Figures figures = figures_of(line);
    const auto loss = first_of(figures, {"loss", "train_loss", "total_loss"});
    if (!loss) return;
    const auto* name = std::find_if(kTimeNames.begin(), kTimeNames.end(),
                                    [&](const char* each) { return figures.contains(each); });
    const double ns = name == kTimeNames.end() ? 0 : figures.at(*name).number * kSecondNs;
    if (!(ns > 0 && ns < 1e18)) return skipped.push_back(line_number);
    if (numbers.size() == kMostSteps)
      throw InputError("it is past the limit of 1,000,000 steps; split it");
    if (numbers.empty()) {
      results.reading = (name == kTimeNames.begin() ? "the time per step" : in_quotes(*name)) +
                        (figures.at(*name).unit == "s" ? " in its own unit" : " in seconds") +
                        ", a step for each line with a loss";
    }
    const auto error = first_of(figures, {"error", "err"});
    results.log.steps.push_back(
        {{loss->number, NAN},
         {error ? error->number / (error->unit == "%" ? 100 : 1) : NAN, NAN},
         {ns, NAN}});
    const auto step = first_of(figures, {"step", "iter", "iteration", "batch"});
    are_epochs = are_epochs && !step && figures.contains("epoch");
    numbers.push_back(step.value_or(first_of(figures, {"epoch"}).value_or(Quantity())).number);
  });
  if (numbers.empty()) return {};
  if (are_epochs && std::adjacent_find(numbers.begin(), numbers.end()) == numbers.end())
    results.log.word = "epoch";
  finish_steps(path, results.log, std::move(numbers), options.step_times);
  warn_of_skipped_lines(results, path, skipped);
  return {results};
}

}  // namespace opdiff
