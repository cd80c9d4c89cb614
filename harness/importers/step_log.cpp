// Lines such as "pass=2, batch=453, loss=0.024, error=0.0078, elapse=0.0319".
#include <algorithm>
#include <cmath>
#include <map>

#include "harness/importers/readers.hpp"
#include "harness/importers/sheet.hpp"
#include "harness/model/units.hpp"
#include "operators/core/error.hpp"
#include "operators/core/text.hpp"

namespace opdiff {
namespace {

constexpr std::size_t kMostSteps = 1'000'000;

using Figures = std::map<std::string, Quantity>;

bool is_digit(char letter) {
  return letter >= '0' && letter <= '9';
}

// Words and numbers in turn. A unit is a word like any other.
std::vector<std::string> tokens_of(std::string line) {
  // A comma between digits is a decimal one, if others separate the figures.
  const bool has_decimal_commas = line.find('.') == std::string::npos;
  std::vector<std::string> tokens(1);
  for (std::size_t at = 0; at < line.size(); ++at) {
    if (line[at] == ',' && has_decimal_commas && at > 0 && is_digit(line[at - 1]) &&
        is_digit(line[at + 1]))
      line[at] = '.';
    const bool separates =
        std::string_view(" \t,;:=|/()[]\"'").find(line[at]) != std::string_view::npos;
    const bool starts_unit = at > 0 && is_digit(line[at - 1]) &&
                             std::string_view("mnus%").find(line[at]) != std::string_view::npos;
    if ((separates || starts_unit) && !tokens.back().empty()) tokens.emplace_back();
    if (!separates) tokens.back() += line[at];
  }
  return tokens;
}

Figures figures_of(const std::string& line) {
  std::vector<std::string> tokens = tokens_of(lower_case(line));
  tokens.resize(tokens.size() + 2);
  Figures figures;
  for (std::size_t at = 0; at + 2 < tokens.size(); ++at) {
    const std::optional<double> number = tokens[at + 1] == "nan" ? NAN : parse_real(tokens[at + 1]);
    if (number) figures.emplace(tokens[at], Quantity{*number, tokens[at + 2]});
    // "12ms/step"
    if (const auto own = parse_real(tokens[at]);
        own && nanoseconds_in(tokens[at + 1]) && tokens[at + 2] == "step")
      figures["step_time"] = {*own, tokens[at + 1]};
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

SavedSides read_step_log(const Path& path, const std::string& text) {
  if (lower_case(text).find("loss") == std::string::npos) return {};
  SavedResults results = results_of_format("a training log");
  std::vector<double> numbers;
  std::vector<std::size_t> skipped;
  for_each_line(text, [&](std::size_t line_number, const std::string& line) {
    const Figures figures = figures_of(line);
    const auto loss = first_of(figures, {"loss", "train_loss"});
    if (!loss) return;
    const auto time =
        first_of(figures, {"step_time", "batch_time", "elapse", "elapsed", "time", "duration"});
    const double ns = time ? time->number * nanoseconds_in(time->unit).value_or(kSecondNs) : 0;
    if (!(ns > 0 && ns < 1e18)) return skipped.push_back(line_number);
    if (numbers.size() == kMostSteps)
      throw InputError("it is past the limit of 1,000,000 steps; split it");
    const auto error = first_of(figures, {"error", "err"});
    results.log.steps.push_back(
        {{loss->number, NAN},
         {error ? error->number / (error->unit == "%" ? 100 : 1) : NAN, NAN},
         {ns, NAN}});
    const auto step = first_of(figures, {"step", "iter", "iteration", "batch"});
    if (!step && figures.contains("epoch")) results.log.word = "epoch";
    numbers.push_back(step.value_or(first_of(figures, {"epoch"}).value_or(Quantity())).number);
  });
  if (numbers.empty()) return {};
  results.log.first_number = first_of_run(numbers);
  warn_of_skipped_lines(results, path, skipped);
  return {results};
}

std::size_t first_of_run(const std::vector<double>& numbers) {
  const bool counts_up =
      std::adjacent_find(numbers.begin(), numbers.end(), [](double left, double right) {
        return right != left + 1;
      }) == numbers.end();
  return counts_up && !numbers.empty() && numbers[0] > 0 && numbers[0] < 1e15
             ? static_cast<std::size_t>(numbers[0])
             : 0;
}

}  // namespace opdiff
