#pragma once

// Writes a run to the database while it is being measured.

#include <vector>

#include "harness/model/round.hpp"
#include "harness/store/sqlite.hpp"

namespace opdiff {

// Stores a run as it goes, so that a kill at any moment loses at most the round under way.
class RunWriter {
 public:
  // Stores the run and every row, and gives the run its number and UUID, unless it is resumed.
  RunWriter(Database& database, RunRecord& run, const std::vector<RowResult>& rows,
            bool is_resumed = false);
  RunWriter(const RunWriter&) = delete;
  RunWriter& operator=(const RunWriter&) = delete;
  ~RunWriter();

  struct Update {
    std::size_t position;
    const RowResult* result;
    const RoundSample* round = nullptr;  // a new one of the row's
    int round_number = 1;
  };

  // For a hunt, which finds its rows as it goes. The row gets the next position.
  void add_row(const RunRecord& run, const RowResult& row);

  // In one transaction.
  void save(const RunRecord& run, const std::vector<Update>& updates);

  // Within the caller's transaction.
  void write_round(std::size_t position, int number, const RoundSample& round);

 private:
  void write_progress(const RunRecord& run);
  void write_new_row(const RunRecord& run, const RowResult& row);
  void write_result(const Update& update);

  Database& database_;
  std::int64_t run_id_ = 0;
  std::vector<std::int64_t> row_ids_;
};

}  // namespace opdiff
