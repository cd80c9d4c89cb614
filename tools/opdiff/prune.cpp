#include <fmt/core.h>

#include "harness/model/dates.hpp"
#include "harness/store/samples.hpp"
#include "harness/store/schema.hpp"
#include "tools/opdiff/interpret.hpp"
#include "tools/opdiff/output.hpp"
#include "tools/opdiff/verbs.hpp"

namespace opdiff {
namespace {

constexpr std::int64_t kKeptRuns = 30;
constexpr std::int64_t kMostDays = 100'000;

double parse_age_seconds(const std::string& text) {
  const std::int64_t days =
      parse_count(text.substr(0, text.size() - (text.ends_with('d') ? 1 : 0)), 0);
  return kDaySeconds * static_cast<double>(std::min(days, kMostDays));
}

}  // namespace

int run_prune(const Options& options) {
  std::int64_t kept_runs = options.older_than ? 0 : kKeptRuns;
  if (options.keep)
    kept_runs =
        parse_option("--keep", *options.keep, [](auto& text) { return parse_count(text, 0); });
  const double age_seconds =
      options.older_than ? parse_option("--older-than", *options.older_than, parse_age_seconds) : 0;
  Database database = open_store(options.database, Access::existing);
  const auto size = [&] {
    return format_bytes(static_cast<double>(std::filesystem::file_size(database.path())));
  };
  const std::string before = size();
  const Pruned pruned = prune_samples(database, kept_runs, utc_now(age_seconds - 1));
  print_result(pruned.runs == 0
                   ? "No run is old enough to prune; --keep and --older-than choose.\n"
                   : fmt::format("Dropped the samples of {} in {}. {} went from {} to {}.\n",
                                 counted(pruned.rounds, "round"), counted(pruned.runs, "run"),
                                 options.database, before, size()));
  return kExitDone;
}

}  // namespace opdiff
