#include "harness/store/schema.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include "operators/core/error.hpp"

namespace opdiff {
namespace {

constexpr std::int64_t kApplicationId = 0x6F706466;  // "opdf"

constexpr const char* kFormat1 = R"sql(
CREATE TABLE runs (
  id INTEGER PRIMARY KEY AUTOINCREMENT,
  uuid TEXT NOT NULL UNIQUE,
  verb TEXT NOT NULL,
  started_at TEXT NOT NULL,
  opdiff_version TEXT NOT NULL,
  state TEXT NOT NULL,
  suite TEXT NOT NULL,
  seed INTEGER NOT NULL,
  threshold REAL NOT NULL,
  cache_mode TEXT NOT NULL,
  timing TEXT NOT NULL,
  budget_ns REAL,
  spent_ns REAL NOT NULL,
  rerun_words TEXT NOT NULL,  -- JSON list
  warnings TEXT NOT NULL      -- JSON list
);

CREATE TABLE machines (
  run_id INTEGER PRIMARY KEY REFERENCES runs ON DELETE CASCADE,
  cpu TEXT NOT NULL,
  system TEXT NOT NULL,
  cpus INTEGER NOT NULL,
  memory_bytes INTEGER NOT NULL,
  conditions TEXT NOT NULL  -- JSON object
);

CREATE TABLE builds (
  run_id INTEGER NOT NULL REFERENCES runs ON DELETE CASCADE,
  side TEXT NOT NULL,
  name TEXT NOT NULL,
  backend TEXT NOT NULL,
  version TEXT,
  library TEXT,
  device TEXT NOT NULL,
  threads INTEGER NOT NULL,
  environment TEXT NOT NULL,  -- JSON object
  details TEXT NOT NULL,      -- JSON object
  file_hashes TEXT NOT NULL,  -- JSON object
  PRIMARY KEY (run_id, side)
);

-- What a row is, across runs.
CREATE TABLE row_keys (
  id INTEGER PRIMARY KEY,
  case_text TEXT NOT NULL,
  op TEXT NOT NULL,
  pass TEXT NOT NULL,
  threads INTEGER NOT NULL,
  cache_mode TEXT NOT NULL,
  timing TEXT NOT NULL,
  UNIQUE (case_text, pass, threads, cache_mode, timing)
);

CREATE TABLE results (
  run_id INTEGER NOT NULL REFERENCES runs ON DELETE CASCADE,
  row_id INTEGER NOT NULL REFERENCES row_keys,
  position INTEGER NOT NULL,
  flops REAL NOT NULL,
  bytes REAL NOT NULL,
  tolerance REAL NOT NULL,
  share REAL NOT NULL,
  verdict TEXT NOT NULL,
  ratio REAL,
  ratio_low REAL,
  ratio_high REAL,
  rounds INTEGER NOT NULL,
  failed_rounds INTEGER NOT NULL,
  decided_after_ns REAL,
  notes TEXT NOT NULL,  -- JSON object, from kind to text
  agreement TEXT NOT NULL,  -- JSON object, from output to digits or "bits"
  base_status TEXT, base_reason TEXT, base_kernel TEXT, base_error REAL,
  base_ns REAL, base_first_call_ns REAL, base_peak_bytes REAL,
  base_kernel_mode_ns REAL, base_call_mode_ns REAL, base_end_to_end_mode_ns REAL,
  new_status TEXT, new_reason TEXT, new_kernel TEXT, new_error REAL,
  new_ns REAL, new_first_call_ns REAL, new_peak_bytes REAL,
  new_kernel_mode_ns REAL, new_call_mode_ns REAL, new_end_to_end_mode_ns REAL,
  PRIMARY KEY (run_id, row_id)
) WITHOUT ROWID;

-- The raw times: what one fresh pair of workers gave for one row.
CREATE TABLE rounds (
  run_id INTEGER NOT NULL REFERENCES runs ON DELETE CASCADE,
  row_id INTEGER NOT NULL REFERENCES row_keys,
  round INTEGER NOT NULL,
  batch_order TEXT NOT NULL,
  base_calls INTEGER NOT NULL,
  new_calls INTEGER NOT NULL,
  base_batches_ns TEXT NOT NULL,  -- JSON list
  new_batches_ns TEXT NOT NULL,   -- JSON list
  failed_side TEXT,
  failure TEXT,
  base_disturbance TEXT,
  new_disturbance TEXT,
  PRIMARY KEY (run_id, row_id, round)
) WITHOUT ROWID;

CREATE VIEW speed_changes AS
SELECT results.run_id AS run, base.name AS base, new.name AS new,
       case_text, op, pass, row_keys.threads, verdict,
       base_ns / 1e6 AS base_ms, new_ns / 1e6 AS new_ms,
       100 * (1 - ratio) AS speed_change_percent,
       100 * (1 - ratio_high) AS low_percent, 100 * (1 - ratio_low) AS high_percent,
       rounds, base_status, new_status, base_kernel, new_kernel, base_error, new_error
FROM results
JOIN row_keys ON row_keys.id = results.row_id
JOIN builds AS base ON base.run_id = results.run_id AND base.side = 'base'
LEFT JOIN builds AS new ON new.run_id = results.run_id AND new.side = 'new'
ORDER BY results.run_id, position;
)sql";

constexpr const char* kFormat2 = R"sql(
ALTER TABLE results ADD COLUMN threshold REAL;  -- NULL: the run's
ALTER TABLE results ADD COLUMN proven_low REAL;
ALTER TABLE results ADD COLUMN proven_high REAL;
ALTER TABLE results ADD COLUMN calls REAL;
ALTER TABLE results ADD COLUMN sweeps TEXT;  -- JSON list
ALTER TABLE results ADD COLUMN expected_value REAL;
ALTER TABLE results ADD COLUMN base_value REAL;
ALTER TABLE results ADD COLUMN base_low_ns REAL;
ALTER TABLE results ADD COLUMN base_high_ns REAL;
ALTER TABLE results ADD COLUMN new_value REAL;
ALTER TABLE results ADD COLUMN new_low_ns REAL;
ALTER TABLE results ADD COLUMN new_high_ns REAL;

-- What gate or nightly made of a run.
CREATE TABLE conclusions (
  run_id INTEGER PRIMARY KEY REFERENCES runs ON DELETE CASCADE,
  exit_code INTEGER NOT NULL,
  notices TEXT NOT NULL  -- JSON list
);

CREATE TABLE findings (
  run_id INTEGER NOT NULL REFERENCES runs ON DELETE CASCADE,
  position INTEGER NOT NULL,
  row_id INTEGER NOT NULL REFERENCES row_keys,
  kind TEXT NOT NULL,
  state TEXT NOT NULL,
  ratio REAL,
  since_revision TEXT NOT NULL,
  after_revision TEXT NOT NULL,
  remark TEXT NOT NULL,
  PRIMARY KEY (run_id, position)
) WITHOUT ROWID;

CREATE TABLE nights (
  run_id INTEGER PRIMARY KEY REFERENCES runs ON DELETE CASCADE,
  series TEXT NOT NULL,
  revision TEXT NOT NULL,
  date TEXT NOT NULL,
  anchor_label TEXT NOT NULL,
  anchor_was_moved INTEGER NOT NULL,
  anchor_identity TEXT NOT NULL,
  new_identity TEXT NOT NULL
);
CREATE INDEX nights_by_series ON nights (series, date, run_id);

-- What lets a run be resumed, or merged with its other shards.
CREATE TABLE plans (
  run_id INTEGER PRIMARY KEY REFERENCES runs ON DELETE CASCADE,
  rows_hash TEXT NOT NULL,
  identities TEXT NOT NULL,  -- JSON list
  shard INTEGER NOT NULL,
  shards INTEGER NOT NULL,
  positions TEXT NOT NULL,   -- JSON list
  has_whole_suites INTEGER NOT NULL,
  sources TEXT NOT NULL,
  series TEXT, revision TEXT, date TEXT, anchor_label TEXT, anchor_was_moved INTEGER,
  anchor_identity TEXT, new_identity TEXT
);

-- An imported log, whose steps are in training_steps.
CREATE TABLE step_logs (
  run_id INTEGER PRIMARY KEY REFERENCES runs ON DELETE CASCADE,
  word TEXT NOT NULL,
  first_number INTEGER NOT NULL,
  steady_first INTEGER NOT NULL,
  steady_last INTEGER NOT NULL,
  steady_was_given INTEGER NOT NULL
);

CREATE TABLE trainings (
  run_id INTEGER PRIMARY KEY REFERENCES runs ON DELETE CASCADE,
  network TEXT NOT NULL,
  data TEXT NOT NULL,
  batch INTEGER NOT NULL,
  steps_per_epoch INTEGER NOT NULL,
  steady_first INTEGER NOT NULL,
  steady_last INTEGER NOT NULL,
  steady_was_given INTEGER NOT NULL,
  parting_step INTEGER,
  early_end TEXT NOT NULL
);

CREATE TABLE training_steps (
  run_id INTEGER NOT NULL REFERENCES runs ON DELETE CASCADE,
  step INTEGER NOT NULL,
  base_loss REAL, base_error REAL, base_ns REAL,
  new_loss REAL, new_error REAL, new_ns REAL,
  PRIMARY KEY (run_id, step)
) WITHOUT ROWID;

CREATE TABLE training_epochs (
  run_id INTEGER NOT NULL REFERENCES runs ON DELETE CASCADE,
  epoch INTEGER NOT NULL,
  steps INTEGER NOT NULL,
  base_accuracy REAL, new_accuracy REAL,
  PRIMARY KEY (run_id, epoch)
) WITHOUT ROWID;

-- The calls of one step, with their mean times over the steady steps.
CREATE TABLE training_calls (
  run_id INTEGER NOT NULL REFERENCES runs ON DELETE CASCADE,
  position INTEGER NOT NULL,
  layer TEXT NOT NULL,
  case_text TEXT NOT NULL,
  pass TEXT NOT NULL,
  base_ns REAL, new_ns REAL,
  PRIMARY KEY (run_id, position)
) WITHOUT ROWID;

CREATE TABLE training_probes (
  run_id INTEGER NOT NULL REFERENCES runs ON DELETE CASCADE,
  position INTEGER NOT NULL,
  step INTEGER NOT NULL,
  digits REAL,  -- NULL: bit for bit
  base_fault TEXT NOT NULL, new_fault TEXT NOT NULL,
  PRIMARY KEY (run_id, position, step)
) WITHOUT ROWID;
)sql";

constexpr const char* kFormat3 = R"sql(
-- The measurements beside a row's time.
CREATE TABLE figures (
  run_id INTEGER NOT NULL REFERENCES runs ON DELETE CASCADE,
  row_id INTEGER NOT NULL REFERENCES row_keys,
  side TEXT NOT NULL,
  position INTEGER NOT NULL,
  name TEXT NOT NULL,
  unit TEXT NOT NULL,
  value REAL NOT NULL,
  PRIMARY KEY (run_id, row_id, side, position)
) WITHOUT ROWID;

WITH sides (side) AS (VALUES ('base'), ('new')),
  kinds (place, name, unit) AS (VALUES (0, 'first call', 'ns'), (1, 'peak memory', 'bytes'),
    (2, 'kernel time', 'ns'), (3, 'call time', 'ns'), (4, 'end-to-end time', 'ns'))
INSERT INTO figures
SELECT run_id, row_id, side, place, name, unit, CASE side || place
  WHEN 'base0' THEN base_first_call_ns WHEN 'new0' THEN new_first_call_ns
  WHEN 'base1' THEN base_peak_bytes WHEN 'new1' THEN new_peak_bytes
  WHEN 'base2' THEN base_kernel_mode_ns WHEN 'new2' THEN new_kernel_mode_ns
  WHEN 'base3' THEN base_call_mode_ns WHEN 'new3' THEN new_call_mode_ns
  WHEN 'base4' THEN base_end_to_end_mode_ns WHEN 'new4' THEN new_end_to_end_mode_ns END AS value
FROM results CROSS JOIN sides CROSS JOIN kinds WHERE value IS NOT NULL;

-- Facts that the earlier formats held only inside a name or a note.
ALTER TABLE runs ADD COLUMN is_unpaired INTEGER NOT NULL DEFAULT 0;
UPDATE runs SET is_unpaired = 1
WHERE verb = 'import' OR id IN (SELECT run_id FROM builds WHERE name LIKE 'file:%');
ALTER TABLE results ADD COLUMN lacks_reference INTEGER NOT NULL DEFAULT 0;
UPDATE results SET lacks_reference = 1 WHERE notes LIKE '%"weak_check":"no reference: %';
ALTER TABLE results ADD COLUMN value_type TEXT NOT NULL DEFAULT 'f32';
UPDATE results SET value_type = type.column1 FROM row_keys, (VALUES ('f64'), ('bf16'), ('f16')) AS type
WHERE id = row_id AND instr(case_text, 'precision=' || type.column1);
ALTER TABLE nights ADD COLUMN is_drill INTEGER;
UPDATE nights SET is_drill = new_identity LIKE '% in a drill';
ALTER TABLE plans ADD COLUMN is_drill INTEGER;
UPDATE plans SET is_drill = new_identity LIKE '% in a drill';

ALTER TABLE results ADD COLUMN total_ratio REAL;
ALTER TABLE findings ADD COLUMN commits TEXT NOT NULL DEFAULT '[]';
ALTER TABLE findings ADD COLUMN bisect_command TEXT NOT NULL DEFAULT '';

-- Models and scripts.
ALTER TABLE results ADD COLUMN model_role TEXT NOT NULL DEFAULT 'plain';
ALTER TABLE results ADD COLUMN callers TEXT;
ALTER TABLE results ADD COLUMN reproducer TEXT;
ALTER TABLE runs ADD COLUMN preamble TEXT;
ALTER TABLE builds ADD COLUMN packages TEXT NOT NULL DEFAULT '{}';

CREATE TABLE hunts (
  run_id INTEGER PRIMARY KEY REFERENCES runs ON DELETE CASCADE,
  operators TEXT NOT NULL,  -- JSON list
  draws INTEGER NOT NULL
);

-- A hunt's quick look at one case. Only those that became rows are in `results`.
CREATE TABLE trials (
  run_id INTEGER NOT NULL REFERENCES runs ON DELETE CASCADE,
  position INTEGER NOT NULL,
  case_text TEXT NOT NULL,
  pass TEXT NOT NULL,
  outcome TEXT NOT NULL,
  origin TEXT NOT NULL,
  base_kernel TEXT NOT NULL,
  new_kernel TEXT NOT NULL,
  base_ns REAL NOT NULL,
  ratio REAL NOT NULL,
  reason TEXT NOT NULL,
  looks INTEGER NOT NULL,
  family TEXT NOT NULL,
  function TEXT NOT NULL,
  function_is_named INTEGER NOT NULL,
  PRIMARY KEY (run_id, position)
) WITHOUT ROWID;
)sql";

std::size_t format_of(Database& database, std::size_t newest) {
  const auto pragma = [&](const char* sql) { return database.query_integer(sql).value_or(0); };
  const std::string name = database.path().string();
  if (pragma("PRAGMA application_id") != kApplicationId) {
    if (pragma("SELECT count(*) FROM sqlite_master") == 0) return 0;
    throw InputError(name + " is another program's database; name a different file with --db");
  }
  const auto format = static_cast<std::size_t>(pragma("PRAGMA user_version"));
  if (format > newest) {
    throw InputError(fmt::format("{} has format {}, and this opdiff reads up to {}; upgrade opdiff",
                                 name, format, newest));
  }
  return format;
}

}  // namespace

const std::vector<std::string>& migrations() {
  static const std::vector<std::string> scripts = {kFormat1, kFormat2, kFormat3};
  return scripts;
}

void migrate(Database& database, const std::vector<std::string>& scripts) {
  std::size_t format = 0;
  database.read_transaction([&] { format = format_of(database, scripts.size()); });
  if (format == scripts.size()) return;
  database.write_transaction([&] {
    // Another process may have done it while this one waited for the lock.
    for (std::size_t next = format_of(database, scripts.size()); next < scripts.size(); ++next) {
      database.execute_script(scripts[next]);
    }
    database.execute_script(fmt::format("PRAGMA application_id = {}; PRAGMA user_version = {}",
                                        kApplicationId, scripts.size()));
  });
}

Database open_store(const Path& path, Access access) {
  std::error_code ignored;
  if (path.empty()) throw InputError("--db is empty; name a file");
  if (access == Access::existing &&
      (!std::filesystem::exists(path, ignored) || std::filesystem::file_size(path, ignored) == 0)) {
    throw InputError("there is no database " + path.string() +
                     "; 'opdiff compare' makes one, and --db names another");
  }
  Database database(path, access);
  const bool is_read_only =
      ::access(path.c_str(), W_OK) != 0 ||
      ::access(std::filesystem::absolute(path).parent_path().c_str(), W_OK) != 0;
  // An older file that cannot be upgraded in place still gives its reports, from an upgraded copy.
  const bool reads_copy = access == Access::existing && is_read_only &&
                          format_of(database, migrations().size()) < migrations().size();
  if (reads_copy) database.switch_to_temporary_copy();
  migrate(database, migrations());
  if (reads_copy) database.execute_script("PRAGMA query_only = ON");
  return database;
}

}  // namespace opdiff
