#include "harness/store/series_reader.hpp"

#include <unordered_map>

#include "harness/store/columns.hpp"
#include "harness/store/conclusions.hpp"
#include "operators/core/enum_names.hpp"

namespace opdiff {
namespace {

std::optional<Status> status_from(const std::string& text) {
  if (text == "ok") return Status::ok;
  return text.empty() ? std::nullopt : std::optional(parse_name<Status>(text, "status"));
}

NightPoint point_from(const SqlRow& row, std::size_t night) {
  RowResult result;
  result.ratio = row.real("ratio");
  result.ratio_low = row.real("ratio_low");
  result.ratio_high = row.real("ratio_high");
  result.proven_low = row.real("proven_low");
  result.proven_high = row.real("proven_high");
  result.threshold = row.real("threshold").value_or(0);
  result.sides[kBase].call_ns = row.real("base_ns");
  result.sides[kBase].status = status_from(row.text("base_status"));
  result.sides[kNew].status = status_from(row.text("new_status"));
  return point_of(result, night);
}

}  // namespace

Series load_series(Database& database, const std::string& name) {
  Series series;
  std::unordered_map<std::int64_t, std::size_t> places;
  const auto row_with_id = [&](std::int64_t id) -> SeriesRow& {
    const auto [place, is_new] = places.try_emplace(id, series.rows.size());
    if (is_new) {
      SeriesRow& added = series.rows.emplace_back();
      database.query("SELECT * FROM row_keys WHERE id = ?", {id},
                     [&](const SqlRow& row) { added.key = row_key_from(row); });
    }
    return series.rows[place->second];
  };
  database.query(
      // This spells the processors as processors_of() does.
      "SELECT nights.*, cpu || coalesce(' with ' || (SELECT json_extract(details, '$.gpu') AS gpu "
      "FROM builds WHERE run_id = nights.run_id AND gpu NOT NULL ORDER BY side DESC), '') AS cpu "
      "FROM nights JOIN machines USING (run_id) WHERE series = ? "
      "ORDER BY date, run_id",
      {name}, [&](const SqlRow& row) {
        series.nights.push_back({night_from(row), row.integer("run_id"), row.text("cpu")});
      });
  // A night's results never change, so no transaction need keep a writer waiting.
  for (std::size_t night = 0; night < series.nights.size(); ++night) {
    database.query(
        "SELECT row_id, ratio, ratio_low, ratio_high, proven_low, proven_high, threshold, "
        "base_ns, base_status, new_status FROM results WHERE run_id = ?",
        {series.nights[night].run_id}, [&](const SqlRow& row) {
          row_with_id(row.integer("row_id")).points.push_back(point_from(row, night));
        });
    database.query(
        "SELECT row_id, kind FROM findings WHERE run_id = ? AND kind IN ('refuted', 'suspect')",
        {series.nights[night].run_id}, [&](const SqlRow& row) {
          std::vector<NightPoint>& points = row_with_id(row.integer("row_id")).points;
          if (points.empty()) return;
          NightPoint& point = points.back();
          (row.text("kind") == "refuted" ? point.is_refuted : point.is_unconfirmed) = true;
        });
  }
  return series;
}

std::vector<SeriesListing> list_series(Database& database) {
  std::vector<SeriesListing> listings;
  database.query("SELECT series, date, revision FROM nights ORDER BY series, date, run_id", {},
                 [&](const SqlRow& row) {
                   const std::string name = row.text("series");
                   if (listings.empty() || listings.back().name != name) listings.emplace_back();
                   listings.back() = {name, listings.back().nights + 1, row.text("date"),
                                      row.text("revision")};
                 });
  return listings;
}

}  // namespace opdiff
