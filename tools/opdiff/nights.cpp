#include "tools/opdiff/nights.hpp"

#include "harness/history/trends.hpp"
#include "harness/store/conclusions.hpp"
#include "harness/store/series_reader.hpp"

namespace opdiff {

FindingsOfRun stored_findings(Database& database) {
  return [&database](std::int64_t run_id) {
    return load_conclusion(database, run_id).value_or(Conclusion()).findings;
  };
}

void deliver_with_trends(const std::vector<Destination>& destinations, const Options& options,
                         Database& database, std::int64_t run_id) {
  deliver_run(destinations, options, database, run_id, [&](const Comparison& stored) {
    const std::optional<Night> night = stored.conclusion ? stored.conclusion->night : std::nullopt;
    return night ? render_history_html(history_of(load_series(database, night->series)), &stored)
                 : render_html(stored, {});
  });
}

}  // namespace opdiff
