#include "harness/store/trainings.hpp"

#include <cmath>

#include "harness/model/comparison.hpp"
#include "operators/core/enum_names.hpp"

namespace opdiff {
namespace {

SqlValue count_value(std::size_t count) {
  return static_cast<std::int64_t>(count);
}

std::size_t count_from(const SqlRow& row, const std::string& column) {
  return static_cast<std::size_t>(row.integer(column));
}

template <typename Value>
SqlColumns with_sides(SqlColumns columns,
                      std::initializer_list<std::pair<const char*, Sides<Value>>> values) {
  for (const auto& [name, sides] : values) {
    for (const Side side : kSides) columns.emplace_back(name_of(side) + "_" + name, sides[side]);
  }
  return columns;
}

// SQLite keeps a NaN as NULL.
Sides<double> sides_from(const SqlRow& row, const std::string& name) {
  return {row.real("base_" + name).value_or(NAN), row.real("new_" + name).value_or(NAN)};
}

void save_call(Database& database, const SqlColumns& key, const TrainingCall& call) {
  SqlColumns columns = with_sides<double>(key, {{"ns", call.steady_ns}});
  columns.insert(
      columns.end(),
      {{"layer", call.layer}, {"case_text", call.case_text}, {"pass", name_of(call.pass)}});
  database.insert("INSERT INTO training_calls", columns);
  for (const CallProbe& probe : call.probes) {
    columns = with_sides<std::string>(key, {{"fault", probe.faults}});
    columns.insert(columns.end(), {{"step", count_value(probe.step)}, {"digits", probe.digits}});
    database.insert("INSERT INTO training_probes", columns);
  }
}

void save_steps(Database& database, std::int64_t run_id, const std::vector<TrainingStep>& steps) {
  for (std::size_t i = 0; i < steps.size(); ++i) {
    const auto& [loss, error, time_ns] = steps[i];
    database.insert("INSERT INTO training_steps",
                    with_sides<double>({{"run_id", run_id}, {"step", count_value(i)}},
                                       {{"loss", loss}, {"error", error}, {"ns", time_ns}}));
  }
}

std::vector<TrainingStep> load_steps(Database& database, std::int64_t run_id, StepRange steady) {
  std::vector<TrainingStep> steps;
  database.query(
      "SELECT * FROM training_steps WHERE run_id = ? ORDER BY step", {run_id},
      [&](const SqlRow& row) {
        steps.push_back({sides_from(row, "loss"), sides_from(row, "error"), sides_from(row, "ns")});
      });
  if (steady.first > steady.last || steady.last >= steps.size())
    throw InputError("run " + std::to_string(run_id) +
                     " has lost steps; restore the database from a copy");
  return steps;
}

void load_details(Database& database, std::int64_t run_id, Training& training) {
  training.steps = load_steps(database, run_id, training.steady);
  database.query(
      "SELECT * FROM training_epochs WHERE run_id = ? ORDER BY epoch", {run_id},
      [&](const SqlRow& row) {
        training.epochs.push_back({count_from(row, "steps"), sides_from(row, "accuracy")});
      });
  database.query("SELECT * FROM training_calls WHERE run_id = ? ORDER BY position", {run_id},
                 [&](const SqlRow& row) {
                   training.calls.push_back({row.text("layer"), row.text("case_text"),
                                             parse_name<Pass>(row.text("pass"), "pass"),
                                             sides_from(row, "ns")});
                 });
  database.query("SELECT * FROM training_probes WHERE run_id = ? ORDER BY position, step", {run_id},
                 [&](const SqlRow& row) {
                   training.calls.at(count_from(row, "position"))
                       .probes.push_back({count_from(row, "step"),
                                          row.real("digits"),
                                          {row.text("base_fault"), row.text("new_fault")}});
                 });
}

}  // namespace

void save_training(Database& database, std::int64_t run_id, const Training& training) {
  database.write_transaction([&] {
    database.insert(
        "INSERT INTO trainings",
        {{"run_id", run_id},
         {"network", training.network},
         {"data", training.data},
         {"batch", training.batch},
         {"steps_per_epoch", count_value(training.steps_per_epoch)},
         {"steady_first", count_value(training.steady.first)},
         {"steady_last", count_value(training.steady.last)},
         {"steady_was_given", training.steady_was_given ? 1 : 0},
         {"parting_step", training.parting_step ? count_value(*training.parting_step) : SqlValue()},
         {"early_end", training.early_end}});
    save_steps(database, run_id, training.steps);
    for (std::size_t i = 0; i < training.epochs.size(); ++i) {
      const auto& [steps, accuracy] = training.epochs[i];
      database.insert(
          "INSERT INTO training_epochs",
          with_sides<double>(
              {{"run_id", run_id}, {"epoch", count_value(i)}, {"steps", count_value(steps)}},
              {{"accuracy", accuracy}}));
    }
    for (std::size_t i = 0; i < training.calls.size(); ++i)
      save_call(database, {{"run_id", run_id}, {"position", count_value(i)}}, training.calls[i]);
  });
}

void save_step_log(Database& database, std::int64_t run_id, const StepLog& log) {
  database.write_transaction([&] {
    database.insert("INSERT INTO step_logs", {{"run_id", run_id},
                                              {"word", log.word},
                                              {"first_number", count_value(log.first_number)},
                                              {"steady_first", count_value(log.steady.first)},
                                              {"steady_last", count_value(log.steady.last)},
                                              {"steady_was_given", log.steady_was_given ? 1 : 0}});
    save_steps(database, run_id, log.steps);
  });
}

std::optional<StepLog> load_step_log(Database& database, std::int64_t run_id) {
  std::optional<StepLog> log;
  database.query("SELECT * FROM step_logs WHERE run_id = ?", {run_id}, [&](const SqlRow& row) {
    const StepRange steady{count_from(row, "steady_first"), count_from(row, "steady_last")};
    log =
        StepLog{row.text("word"), count_from(row, "first_number"),
                load_steps(database, run_id, steady), steady, row.integer("steady_was_given") != 0};
  });
  return log;
}

std::optional<Training> load_training(Database& database, std::int64_t run_id) {
  std::optional<Training> training;
  database.query("SELECT * FROM trainings WHERE run_id = ?", {run_id}, [&](const SqlRow& row) {
    Training& found =
        training.emplace(Training{row.text("network"),
                                  row.text("data"),
                                  row.integer("batch"),
                                  count_from(row, "steps_per_epoch"),
                                  {count_from(row, "steady_first"), count_from(row, "steady_last")},
                                  row.integer("steady_was_given") != 0});
    if (row.real("parting_step")) found.parting_step = count_from(row, "parting_step");
    found.early_end = row.text("early_end");
  });
  if (training) load_details(database, run_id, *training);
  return training;
}

}  // namespace opdiff
