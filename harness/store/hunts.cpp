#include "harness/store/hunts.hpp"

#include "harness/store/columns.hpp"
#include "operators/core/enum_names.hpp"

namespace opdiff {
namespace {

Trial trial_from(const SqlRow& row) {
  return {row.text("case_text"),
          parse_name<Pass>(row.text("pass"), "pass"),
          parse_name<Outcome>(row.text("outcome"), "outcome"),
          {row.text("base_kernel"), row.text("new_kernel")},
          row.real("base_ns").value_or(0),
          row.real("ratio").value_or(1),
          row.text("reason"),
          parse_name<Origin>(row.text("origin"), "origin"),
          static_cast<int>(row.integer("looks")),
          row.text("family"),
          row.text("function"),
          row.integer("function_is_named") != 0};
}

}  // namespace

void save_hunt(Database& database, std::int64_t run_id, const Hunt& hunt,
               const std::set<std::size_t>& positions) {
  database.write_transaction([&] {
    database.insert(
        "REPLACE INTO hunts",
        {{"run_id", run_id}, {"operators", to_json_column(hunt.operators)}, {"draws", hunt.draws}});
    for (const std::size_t position : positions) {
      const Trial& trial = hunt.trials.at(position);
      database.insert("REPLACE INTO trials",
                      {{"run_id", run_id},
                       {"position", static_cast<std::int64_t>(position)},
                       {"case_text", trial.case_text},
                       {"pass", name_of(trial.pass)},
                       {"outcome", name_of(trial.outcome)},
                       {"origin", name_of(trial.origin)},
                       {"base_kernel", trial.kernels[kBase]},
                       {"new_kernel", trial.kernels[kNew]},
                       {"base_ns", trial.base_ns},
                       {"ratio", trial.ratio},
                       {"reason", trial.reason},
                       {"looks", trial.looks},
                       {"family", trial.family},
                       {"function", trial.function},
                       {"function_is_named", trial.function_is_named ? 1 : 0}});
    }
  });
}

std::optional<Hunt> load_hunt(Database& database, std::int64_t run_id) {
  std::optional<Hunt> found;
  database.query("SELECT * FROM hunts WHERE run_id = ?", {run_id}, [&](const SqlRow& row) {
    Hunt hunt{list_from_column(row.text("operators")), row.integer("draws")};
    database.query("SELECT * FROM trials WHERE run_id = ? ORDER BY position", {run_id},
                   [&](const SqlRow& each) { hunt.trials.push_back(trial_from(each)); });
    found = std::move(hunt);
  });
  return found;
}

}  // namespace opdiff
