#include <fstream>

#include "harness/importers/log_suite.hpp"
#include "harness/importers/readers.hpp"
#include "harness/importers/unpaired.hpp"
#include "harness/statistics/warm_up.hpp"
#include "harness/store/schema.hpp"
#include "operators/core/error.hpp"
#include "operators/core/text.hpp"
#include "tools/opdiff/interpret.hpp"
#include "tools/opdiff/saved.hpp"
#include "tools/opdiff/verbs.hpp"

namespace opdiff {
namespace {

// Only a oneDNN log may be very long, which its start must show.
std::string read_import(const Path& path) {
  std::error_code no_size;
  if (std::filesystem::file_size(path, no_size) <= kLongestResultsFile || no_size)
    return read_text_file(path, kLongestResultsFile);
  std::string start(kLongestResultsFile / 10, '\0');
  std::ifstream(path).read(start.data(), std::ssize(start));
  std::erase(start, '\0');
  return read_text_file(path, is_verbose_log(start) ? kLongestLog : kLongestResultsFile);
}

int write_suite(const Options& options, const Path& log, const std::string& text) {
  if (options.operands.size() > 1)
    throw InputError(
        log.string() +
        " is a oneDNN log, which becomes a suite; import it alone, and compare two builds on that");
  if (options.format)
    throw InputError(log.string() +
                     " is a oneDNN log, which becomes a suite in YAML; leave --format out");
  const LogSuite suite = suite_from_log(log, text);
  for (const std::string& file : options.outputs) write_file(file, suite.yaml);
  std::string summary = join(options.outputs, ", ") + ": " + suite.summary + "\n";
  for (const std::string& remark : suite.remarks) summary += "  " + remark + "\n";
  print_result(options.outputs.empty() ? suite.yaml : summary);
  return kExitDone;
}

}  // namespace

int run_import(const Options& options) {
  SavedSides sides;
  for (const Path path : options.operands) {
    refuse_overwriting(options, path);
    const std::string text = read_import(path);
    if (is_verbose_log(text)) return write_suite(options, path, text);
    const SavedSides found = read_results(path, text);
    if (found.size() > 1 && options.operands.size() > 1)
      throw InputError(path.string() + " has two builds' times already; import it alone");
    sides.insert(sides.end(), found.begin(), found.end());
  }
  const std::vector<Destination> destinations = destinations_of(options);
  std::optional<StepRange> steady;
  if (options.steady) steady = parse_option("--steady", *options.steady, parse_step_range);
  Comparison comparison = compare_unpaired(sides, steady);
  Database database = open_store(options.database, Access::create);
  return store_and_deliver(comparison, destinations, options, database);
}

}  // namespace opdiff
