#include "tools/opdiff/output.hpp"

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <cstring>

#include "harness/history/trends.hpp"
#include "harness/store/run_reader.hpp"
#include "harness/store/samples.hpp"
#include "harness/store/schema.hpp"
#include "harness/store/series_reader.hpp"
#include "harness/system/inheritance.hpp"
#include "harness/system/interrupt.hpp"
#include "harness/system/log.hpp"
#include "harness/system/output_file.hpp"
#include "operators/core/error.hpp"
#include "operators/core/text.hpp"
#include "reports/formats.hpp"

namespace opdiff {
namespace {

const Format* format_named(const std::string& name) {
  for (const Format& format : formats()) {
    if (equal_ignoring_case(format.name, name) ||
        std::ranges::count(format.extensions, "." + lower_case(name)) > 0)
      return &format;
  }
  return nullptr;
}

const Format* format_of_extension(const Path& file) {
  return file.has_extension() ? format_named(file.extension().string().substr(1)) : nullptr;
}

// Returns the format that an option's text starts with, as in json:FILE, or null.
const Format* format_in_front(const std::string& text) {
  const auto colon = text.find(':');
  return colon == std::string::npos ? nullptr : format_named(text.substr(0, colon));
}

Path file_in_option(const std::string& text) {
  return format_in_front(text) == nullptr ? text : text.substr(text.find(':') + 1);
}

// SQLite keeps a part of the database in a journal beside it.
bool belongs_to_database(const Path& file, const Path& database) {
  return std::ranges::any_of(Texts{"", "-wal", "-shm", "-journal"}, [&](const std::string& ending) {
    return is_same_file(file, database.string() + ending);
  });
}

bool stdout_takes_colour() {
  const char* no_colour = std::getenv("NO_COLOR");
  const char* terminal = std::getenv("TERM");
  return isatty(STDOUT_FILENO) != 0 && (no_colour == nullptr || *no_colour == '\0') &&
         (terminal == nullptr || std::strcmp(terminal, "dumb") != 0);
}

}  // namespace

std::vector<std::string> format_names() {
  std::vector<std::string> names;
  for (const Format& format : formats()) names.push_back(format.name);
  return names;
}

bool names_a_format(const std::string& output) {
  return output.find(':') != std::string::npos || format_of_extension(output) != nullptr;
}

Flags OutputFlags::database_flag() {
  return {{"--db", "FILE", &database, "The database (opdiff.db)"}};
}

Flags OutputFlags::format_flags() {
  return {{"--format", "FORMAT", &format, "For stdout: " + join(offered_formats, ", ")},
          {"-o,--output", "[FORMAT:]FILE", &files,
           "Also write a file; its extension picks the format"}};
}

Flags OutputFlags::flags() {
  return database_flag() + format_flags() +
         Flags{{"--details", "", &details,
                "Add kernels, and figures such as first calls and memory"}};
}

void refuse_overwriting(const OutputFlags& flags, const Path& input) {
  for (const std::string& output : flags.files) {
    const std::string place = "-o " + in_quotes(output) + ": ";
    const Path file = file_in_option(output);
    if (belongs_to_database(file, flags.database))
      throw InputError(place + "that is the database; choose another name");
    std::error_code ignored;
    if (std::filesystem::is_regular_file(input, ignored) && is_same_file(file, input))
      throw InputError(place + "that is the file to read; choose another name");
  }
}

Delivery::Destination Delivery::file_destination(const std::string& text) const {
  const std::string place = "-o " + in_quotes(text) + ": ";
  const Format* named = format_in_front(text);
  const Path file = file_in_option(text);
  const Format* format = named == nullptr ? format_of_extension(file) : named;
  if (format == nullptr || file.empty()) {
    throw InputError(place + "no format has that extension; write FORMAT:FILE, with one of " +
                     join(format_names(), ", "));
  }
  if (file == "-") throw InputError(place + "for stdout, write --format " + format->name);
  std::error_code ignored;
  if (std::filesystem::is_directory(file, ignored)) throw InputError(place + "that is a folder");
  const Path probed =
      std::filesystem::exists(file, ignored) ? file : std::filesystem::absolute(file).parent_path();
  if (access(probed.c_str(), W_OK) != 0) {
    throw InputError(place + "cannot write to " + probed.string() + ": " + std::strerror(errno));
  }
  return {format, file};
}

Delivery::Delivery(const Verb& verb, const OutputFlags& flags, const std::vector<Path>& inputs)
    : verb_name_(verb.name), flags_(flags) {
  const Texts& offered = flags.offered_formats;
  for (const std::string& text : flags.files) destinations_.push_back(file_destination(text));
  refuse_overwriting(flags, flags.database);
  for (const Path& input : inputs) refuse_overwriting(flags, input);
  const std::string name = flags.format.value_or("table");
  if (format_named(name) == nullptr)
    throw InputError("--format: unknown format " + in_quotes(name) + "; " + suggest(name, offered));
  // Stdout comes last, so that a reader who closes the pipe early costs no file.
  destinations_.push_back({format_named(name), {}});
  for (const Destination& destination : destinations_) {
    if (std::ranges::count(offered, destination.format->name) > 0) continue;
    throw InputError("this command cannot write " + destination.format->name + "; choose from " +
                     join(offered, ", "));
  }
}

RunSpec Delivery::guarded(RunSpec spec) const {
  spec.on_start = [this] { withdraw_reports(); };
  return spec;
}

void Delivery::withdraw_reports() const {
  for (const Destination& destination : destinations_) {
    if (!is_stored_file(destination.file)) continue;
    write_no_answer(destination, kExitInterrupted,
                    "The command is still going, or it ended before it had a report.");
  }
}

void Delivery::write_no_answer(const Destination& destination, int exit_code,
                               const std::string& reason) const {
  const auto& [format, file] = destination;
  try {
    replace_file(file, render_no_answer(format->name, verb_name_, exit_code, reason));
  } catch (const InputError& failure) {
    log_warning(failure.what());
    // Even a full disk has room for an empty file.
    std::error_code ignored;
    if (is_stored_file(file)) std::filesystem::resize_file(file, 0, ignored);
  }
}

void Delivery::send(
    const std::function<std::string(const Format&, const ReportStyle&)>& render) const {
  clear_progress();
  Texts failures;
  for (const auto& [format, file] : destinations_) {
    try {
      const std::string text =
          render(*format, {file.empty() && stdout_takes_colour(), flags_.details});
      file.empty() ? void(print_result(text)) : replace_file(file, text);
    } catch (const InputError& error) {
      failures.emplace_back(error.what());
    }
  }
  if (!failures.empty()) throw InputError(join(failures, "; "));
}

void Delivery::send_stored(std::int64_t run_id, bool with_trends) const {
  Database database = open_store(flags_.database, Access::existing);
  Comparison stored = load_comparison(database, run_id);
  if (std::ranges::any_of(destinations_, [](auto& each) { return each.format->shows_rounds; }))
    load_round_times(database, stored);
  const std::optional<Night> night = stored.conclusion ? stored.conclusion->night : std::nullopt;
  send([&](const Format& format, const ReportStyle& style) {
    if (format.name != "html" || !with_trends || !night) return format.render(stored, style);
    History history = history_of(load_series(database, night->series));
    adopt_sizes(history, stored.conclusion->findings);
    return render_history_html(history, &stored);
  });
}

int Delivery::finish(const RunOutcome& outcome, bool with_trends) const {
  send_stored(outcome.run_id, with_trends);
  if (outcome.exit_code == kExitBadInput) log_error(outcome.shortfall);
  return outcome.exit_code;
}

RunOutcome Delivery::without_stale_reports(const std::function<RunOutcome()>& job) const {
  withdraw_reports();
  try {
    return job();
  } catch (const std::exception& error) {
    const int code =
        dynamic_cast<const Interrupted*>(&error) == nullptr ? kExitBadInput : kExitInterrupted;
    for (const Destination& destination : destinations_) {
      if (!destination.file.empty()) write_no_answer(destination, code, error.what());
    }
    throw;
  }
}

int print_result(const std::string& text) {
  if (std::fwrite(text.data(), 1, text.size(), stdout) == text.size() && std::fflush(stdout) == 0)
    return kExitDone;
  if (errno == EPIPE) die_of_broken_pipe();
  throw InputError(std::string("cannot write to stdout: ") + std::strerror(errno));
}

}  // namespace opdiff
