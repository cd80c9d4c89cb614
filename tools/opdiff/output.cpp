#include "tools/opdiff/output.hpp"

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <cstring>

#include "harness/system/interrupt.hpp"
#include "harness/system/log.hpp"
#include "operators/core/error.hpp"
#include "operators/core/text.hpp"
#include "reports/no_answer.hpp"

namespace opdiff {
namespace {

// The other reports have been written.
struct DeliveryError : InputError {
  using InputError::InputError;
};

const Format* format_named(const std::string& name) {
  for (const Format& format : formats()) {
    if (equal_ignoring_case(format.name, name) ||
        std::count(format.extensions.begin(), format.extensions.end(), "." + lower_case(name)) > 0)
      return &format;
  }
  return nullptr;
}

const Format* format_of_extension(const Path& file) {
  return file.has_extension() ? format_named(file.extension().string().substr(1)) : nullptr;
}

bool is_same_file(const Path& left, const Path& right) {
  std::error_code ignored;
  return std::filesystem::equivalent(left, right, ignored) ||
         std::filesystem::absolute(left).lexically_normal() ==
             std::filesystem::absolute(right).lexically_normal();
}

Destination file_destination(const std::string& text, const Options& options) {
  const std::string place = "-o " + in_quotes(text) + ": ";
  const auto colon = text.find(':');
  const Format* named = colon == std::string::npos ? nullptr : format_named(text.substr(0, colon));
  const Path file = named == nullptr ? text : text.substr(colon + 1);
  const Format* format = named == nullptr ? format_of_extension(file) : named;
  if (format == nullptr || file.empty()) {
    throw InputError(place + "no format has that extension; write FORMAT:FILE, with one of " +
                     join(format_names(), ", "));
  }
  if (file == "-") throw InputError(place + "for stdout, write --format " + format->name);
  std::error_code ignored;
  if (std::filesystem::is_directory(file, ignored)) throw InputError(place + "that is a folder");
  if (is_same_file(file, options.database)) {
    throw InputError(place + "that is the database; choose another name");
  }
  const Path probed =
      std::filesystem::exists(file, ignored) ? file : std::filesystem::absolute(file).parent_path();
  if (access(probed.c_str(), W_OK) != 0) {
    throw InputError(place + "cannot write to " + probed.string() + ": " + std::strerror(errno));
  }
  return {format, file};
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

std::vector<Destination> destinations_of(const Options& options) {
  const std::vector<std::string>& offered = options.offered_formats;
  std::vector<Destination> destinations;
  for (const std::string& text : options.outputs) {
    destinations.push_back(file_destination(text, options));
  }
  const std::string name = options.format.value_or("table");
  if (format_named(name) == nullptr) {
    throw InputError("--format: unknown format " + in_quotes(name) + "; " + suggest(name, offered));
  }
  // Last, so that a reader who closes the pipe early costs no file.
  destinations.push_back({format_named(name), {}});
  for (const Destination& destination : destinations) {
    if (std::count(offered.begin(), offered.end(), destination.format->name) > 0) continue;
    throw InputError("this command cannot write " + destination.format->name + "; choose from " +
                     join(offered, ", "));
  }
  return destinations;
}

void deliver(const std::vector<Destination>& destinations, const Options& options,
             const Renderer& render) {
  clear_progress();
  std::vector<std::string> failures;
  for (const auto& [format, file] : destinations) {
    try {
      const std::string text =
          render(*format, {file.empty() && stdout_takes_colour(), options.details});
      file.empty() ? print_result(text) : write_file(file, text);
    } catch (const InputError& error) {
      failures.emplace_back(error.what());
    }
  }
  if (!failures.empty()) throw DeliveryError(join(failures, "; "));
}

int run_leaving_no_stale_report(const std::string& name, const Options& options,
                                ConcludingVerb verb) {
  const std::vector<Destination> destinations = destinations_of(options);
  try {
    return verb(options, destinations);
  } catch (const DeliveryError&) {
    throw;
  } catch (const std::exception& error) {
    const int code =
        dynamic_cast<const Interrupted*>(&error) == nullptr ? kExitBadInput : kExitInterrupted;
    for (const auto& [format, file] : destinations) {
      try {
        if (!file.empty())
          write_file(file, render_no_answer(format->name, name, code, error.what()));
      } catch (const InputError& failure) {
        log_warning(failure.what());
      }
    }
    throw;
  }
}

void print_result(const std::string& text) {
  if (std::fwrite(text.data(), 1, text.size(), stdout) != text.size() || std::fflush(stdout) != 0) {
    throw InputError(std::string("cannot write to stdout: ") + std::strerror(errno));
  }
}

bool stdout_takes_colour() {
  const char* no_colour = std::getenv("NO_COLOR");
  const char* terminal = std::getenv("TERM");
  return isatty(STDOUT_FILENO) != 0 && (no_colour == nullptr || *no_colour == '\0') &&
         (terminal == nullptr || std::strcmp(terminal, "dumb") != 0);
}

}  // namespace opdiff
