#include "harness/importers/benchdnn_batch.hpp"

#include <fmt/core.h>
#include <unicode/regex.h>

#include <algorithm>
#include <memory>
#include <set>
#include <sstream>

#include "harness/importers/benchdnn_problem.hpp"
#include "harness/importers/sheet.hpp"
#include "harness/model/printable.hpp"
#include "harness/model/units.hpp"
#include "operators/core/error.hpp"
#include "operators/core/text.hpp"

namespace opdiff {
namespace {

constexpr std::size_t kLongestBatchFile = 2'000'000;
// Files that include each other twice over would double their words at each level.
constexpr std::size_t kMostBatchWords = 2'000'000;
constexpr std::size_t kLongestBatchWord = 4096;
constexpr std::size_t kMostListedReasons = 20;
constexpr std::size_t kMostListedLines = 8;

struct BatchWord {
  std::string text;
  std::size_t line = 0;
};

// A # starts a comment, and a backslash at the end of a word joins it with the next.
std::vector<BatchWord> batch_words(const std::string& text) {
  std::vector<BatchWord> words;
  bool joins = false;
  for_each_line(replace_all(text, "\u00A0", " "), [&](std::size_t number, const std::string& line) {
    std::istringstream stream(line);
    for (std::string word; stream >> word && !word.starts_with('#');) {
      const bool was_joining = std::exchange(joins, word.ends_with('\\') && word.size() > 1);
      std::erase_if(word,
                    [](char letter) { return letter == '\\' || letter == '"' || letter == '\''; });
      if (was_joining) {
        words.back().text += word;
      } else if (!word.empty() || joins) {
        words.push_back({word, number});
      }
    }
  });
  return words;
}

bool is_benchdnn_command(const std::string& word) {
  return word == "benchdnn" || (word.ends_with("/benchdnn") && !word.starts_with('-'));
}

// These say how benchdnn runs and reports, and nothing of a problem.
bool is_about_benchdnn(const std::string& option) {
  static const std::set<std::string> names = {"mode",
                                              "mode-modifier",
                                              "max-ms-per-prb",
                                              "fix-times-per-prb",
                                              "repeats-per-prb",
                                              "perf-template",
                                              "verbose",
                                              "canonical",
                                              "allow-enum-tags-only",
                                              "fast-ref",
                                              "fast-ref-gpu",
                                              "summary",
                                              "skip-impl",
                                              "global-skip-impl",
                                              "mem-check",
                                              "attr-same-pd-check",
                                              "check-ref-impl",
                                              "debug-check-ws"};
  return names.contains(option);
}

// oneDNN's own files are called conv_nightly, test_conv_ci or conv/shapes_basic. A driver's name
// further on, as in shapes_converted_ip_bert, says nothing.
std::pair<std::string, std::string> driver_from_path(const Path& path) {
  const auto is_driver = [](const std::string& word) {
    return std::ranges::count(benchdnn_drivers(), word) > 0;
  };
  std::vector<std::string> words = split(
      replace_all(replace_all(lower_case(path.filename().string()), "-", "_"), ".", "_"), '_');
  std::erase_if(words,
                [](auto& word) { return word == "test" || word == "harness" || word == "perf"; });
  const std::string named = !words.empty() && is_driver(words[0]) ? words[0] : "";
  const std::string folder =
      std::filesystem::absolute(path).lexically_normal().parent_path().filename();
  if (!is_driver(folder)) return {named, "its name"};
  if (!named.empty() && named != folder)
    throw InputError("its name says " + named + " and its folder " + folder +
                     "; settle it with --driver " + named + " or --driver " + folder);
  return {folder, "its folder"};
}

using OptionLists = std::map<std::string, std::vector<std::string>>;

// A problem's line, with the options as they stand there.
struct ProblemLine {
  std::string driver;
  std::shared_ptr<const OptionLists> options;
  std::string descriptor;
  std::string place;
  std::size_t count = 1;
};

bool is_matched(const std::string& pattern, const std::string& descriptor) {
  UErrorCode status = U_ZERO_ERROR;
  const icu::UnicodeString text = icu::UnicodeString::fromUTF8(descriptor);
  icu::RegexMatcher matcher(icu::UnicodeString::fromUTF8(pattern), text, 0, status);
  matcher.setTimeLimit(5, status);
  const bool is_found = U_SUCCESS(status) != 0 && matcher.find(status) != 0;
  if (U_FAILURE(status) != 0)
    throw InputError("--match=" + printable(pattern) +
                     " is no regular expression, or takes too long; simplify it");
  return is_found;
}

// Collects the problems' lines without expanding them, so that too many are refused at once.
class BatchWalk {
 public:
  BatchWalk(Path root, std::string given_driver, std::size_t most_problems)
      : root_(std::move(root)),
        given_driver_(std::move(given_driver)),
        most_problems_(most_problems) {}

  void walk(const Path& path, const std::vector<BatchWord>& words) {
    std::error_code ignored;
    const Path identity = std::filesystem::weakly_canonical(path, ignored);
    including_.push_back(identity);
    if (std::ranges::count(folders_, path.parent_path()) == 0)
      folders_.push_back(path.parent_path());
    for (const BatchWord& word : words) {
      const std::string place = path.string() + ":" + std::to_string(word.line);
      if (const auto included = naming_place(place, [&] { return take(word.text, path, place); }))
        walk(*included, files_.at(*included));
    }
    including_.pop_back();
  }

  std::vector<ProblemLine> lines;
  std::string driver_remark;

 private:
  // Gives the file that the word includes, if it does.
  std::optional<Path> take(const std::string& word, const Path& file, const std::string& place) {
    if (++word_count_ > kMostBatchWords)
      throw InputError("the batch files expand past the limit of 2,000,000 words; include fewer");
    if (word.size() > kLongestBatchWord)
      throw InputError("a word is past the limit of 4,096 characters; is this a batch file?");
    const std::size_t equals = word.find('=');
    if (is_benchdnn_command(word)) {
      options_.clear();
    } else if (word.starts_with("--batch=")) {
      return included_file(word.substr(equals + 1), file);
    } else if (word == "--reset") {
      options_.erase(driver_);
    } else if (word.starts_with("--") && equals != std::string::npos) {
      set_option(word.substr(2, equals - 2), word.substr(equals + 1));
    } else if (word.starts_with("--")) {
      choose_driver(word);
    } else if (!word.starts_with("-v")) {
      add_problem(word, place);
    }
    return std::nullopt;
  }

  void choose_driver(const std::string& word) {
    std::vector<std::string> known = benchdnn_drivers();
    known.insert(known.end(), {"brgemm", "concat", "graph", "lrn", "prelu", "resampling", "rnn",
                               "sdpa", "self", "shuffle", "zeropad"});
    if (std::ranges::count(known, word.substr(2)) == 0)
      throw InputError(in_quotes(word) +
                       " is neither a driver nor --reset; an option is written --NAME=VALUE");
    driver_ = word.substr(2);
  }

  // Each driver has options of its own. Problems under way keep the lists that they were given.
  void set_option(const std::string& name, const std::string& value) {
    if (is_about_benchdnn(name)) return;
    std::shared_ptr<OptionLists>& lists = options_[name == "engine" ? "engine" : driver_];
    if (lists.use_count() != 1)
      lists = std::make_shared<OptionLists>(lists ? *lists : OptionLists());
    if (value.empty()) {
      lists->erase(name);
    } else {
      (*lists)[name] = name == "match" ? std::vector{value} : split(value, ',');
    }
    if (lists->size() > 64)
      throw InputError("there are more than 64 options; is this a batch file?");
  }

  Path included_file(const std::string& name, const Path& file) {
    std::vector<Path> candidates = {file.parent_path() / name, name};
    for (const Path& folder : folders_) candidates.push_back(folder / name);
    // oneDNN keeps each driver's files in a folder of its name.
    candidates.push_back(root_.parent_path() / ".." / (driver_.empty() ? given_driver_ : driver_) /
                         name);
    std::error_code ignored;
    const auto found = std::ranges::find_if(
        candidates, [&](auto& each) { return std::filesystem::is_regular_file(each, ignored); });
    if (found == candidates.end())
      throw InputError("there is no batch file " + in_quotes(name) +
                       " beside this one; copy it there, or correct --batch");
    if (std::ranges::count(including_, std::filesystem::weakly_canonical(*found, ignored)) > 0)
      throw InputError(
          in_quotes(name) +
          " includes itself by way of this line; remove the --batch that closes the loop");
    Path path = found->lexically_normal();
    if (!files_.contains(path))
      files_[path] = batch_words(read_text_file(*found, kLongestBatchFile));
    word_count_ += 100;  // looking for a file costs as much as many words
    return path;
  }

  const std::string& unnamed_driver() {
    if (!driver_remark.empty()) return given_driver_;
    std::string source = "--driver";
    if (given_driver_.empty()) std::tie(given_driver_, source) = driver_from_path(root_);
    if (given_driver_.empty())
      throw InputError(
          "the file names no driver, and neither does its name or folder; add --driver with one "
          "of " +
          join(benchdnn_drivers(), ", "));
    driver_remark = fmt::format("{} names no driver, so it is read as --{}, from {}",
                                root_.filename().string(), given_driver_, source);
    return given_driver_;
  }

  void add_problem(const std::string& descriptor, const std::string& place) {
    ProblemLine line{driver_.empty() ? unnamed_driver() : driver_, options_[driver_], descriptor,
                     place};
    if (const auto& engine = options_["engine"]; engine && !engine->empty()) {
      auto with_engine =
          std::make_shared<OptionLists>(line.options ? *line.options : OptionLists());
      with_engine->insert(*engine->begin());
      line.options = with_engine;
    }
    if (!line.options) line.options = std::make_shared<OptionLists>();
    if (line.options->contains("match") &&
        !is_matched(line.options->at("match").front(), descriptor))
      return;
    for (const auto& [name, values] : *line.options)
      line.count = std::min(line.count * values.size(), most_problems_ + 1);
    problem_count_ += line.count;
    if (problem_count_ > most_problems_)
      throw InputError(
          "the file grows past the limit of 100,000 problems; give it shorter lists of values, or "
          "fewer files");
    lines.push_back(std::move(line));
  }

  Path root_;
  std::string given_driver_;
  std::size_t most_problems_;
  std::string driver_;  // empty until a file names one
  std::map<std::string, std::shared_ptr<OptionLists>> options_;
  std::map<Path, std::vector<BatchWord>> files_;
  std::vector<Path> including_;
  std::vector<Path> folders_;
  std::size_t word_count_ = 0;
  std::size_t problem_count_ = 0;
};

BenchdnnOptions combination_of(const ProblemLine& line, std::size_t index) {
  BenchdnnOptions options;
  std::size_t period = line.count;
  for (const auto& [name, values] : *line.options) {
    period /= values.size();
    if (const std::string& value = values[index / period % values.size()];
        !value.empty() && name != "match")
      options[name] = value;
  }
  return options;
}

// A name may end in the number of times that a model runs the problem.
std::optional<double> repeats_in(const std::string& name) {
  const std::size_t star = name.rfind('*');
  const auto count =
      star == std::string::npos ? std::nullopt : parse_integer(name.substr(star + 1));
  return count > 0 && count <= 1'000'000'000 ? std::optional<double>(*count) : std::nullopt;
}

struct Unmapped {
  std::string reason;
  std::size_t count = 0;
  std::vector<std::string> places = {};
};

std::string remark_on(const Unmapped& unmapped) {
  std::vector<std::string> places = unmapped.places;
  if (places.size() > kMostListedLines) {
    places.resize(kMostListedLines);
    places.push_back("and " + counted(unmapped.places.size() - kMostListedLines, "more line"));
  }
  return printable(fmt::format("not run: {} ({}; {})", unmapped.reason,
                               counted(unmapped.count, "problem"), join(places, ", ")));
}

}  // namespace

bool is_batch_file(const std::string& text) {
  std::istringstream stream(text);
  std::string word;
  while (stream >> word && word.starts_with('#')) std::getline(stream, word);
  const auto starts_size = [&](std::string_view name) {
    return word.starts_with(name) && word.size() > name.size() && word[name.size()] >= '0' &&
           word[name.size()] <= '9';
  };
  return stream && (is_benchdnn_command(word) ||
                    (word.starts_with("--") && word.size() > 2 && word[2] != '-') ||
                    (!word.ends_with(':') &&
                     std::ranges::any_of(std::array{"", "g", "mb", "ic", "id", "ih", "iw", "oc"},
                                         starts_size)));
}

Batch read_batch(const Path& path, const std::string& text, const std::string& driver,
                 std::size_t most_problems) {
  BatchWalk walk(path, driver, most_problems);
  walk.walk(path, batch_words(text));
  Batch batch;
  std::vector<Unmapped> unmapped;
  std::map<std::string, std::size_t> indices;
  std::size_t total = 0;
  for (const ProblemLine& line : walk.lines) {
    const std::size_t name = std::min(line.descriptor.find('n'), line.descriptor.size());
    const std::string sizes =
        line.descriptor.substr(0, line.descriptor.find_last_not_of('_', name - 1) + 1);
    for (std::size_t index = 0; index < line.count; ++index, ++total) {
      try {
        batch.problems.push_back({map_problem(line.driver, combination_of(line, index), sizes),
                                  line.place, repeats_in(line.descriptor.substr(name))});
      } catch (const InputError& error) {
        const auto [found, is_new] = indices.emplace(error.what(), unmapped.size());
        Unmapped& group =
            is_new ? unmapped.emplace_back(Unmapped{error.what()}) : unmapped[found->second];
        ++group.count;
        const std::string place = Path(line.place).filename();
        if (std::ranges::count(group.places, place) == 0) group.places.push_back(place);
      }
    }
  }
  if (!walk.driver_remark.empty()) batch.remarks.push_back(walk.driver_remark);
  if (!unmapped.empty())
    batch.remarks.push_back(fmt::format("{}: no case does {} of its {}", path.filename().string(),
                                        total - batch.problems.size(), counted(total, "problem")));
  std::ranges::stable_sort(unmapped, std::greater(), &Unmapped::count);
  for (const Unmapped& group : unmapped) batch.remarks.push_back(remark_on(group));
  if (batch.problems.empty()) {
    batch.remarks.resize(std::min(batch.remarks.size(), kMostListedReasons));
    throw InputError(path.string() + " has no problem that a case does" +
                     (total == 0 ? "; add one, such as 8x4:4x2 for --matmul"
                                 : ":\n  " + join(batch.remarks, "\n  ")));
  }
  return batch;
}

}  // namespace opdiff
