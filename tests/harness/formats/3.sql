-- A database of format 3, as an SQL dump.
PRAGMA application_id = 1869636710;
PRAGMA user_version = 3;
PRAGMA foreign_keys=OFF;
BEGIN TRANSACTION;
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
INSERT INTO "builds" VALUES(1,'base','onednn','onednn','2.6.3','/usr/lib/x86_64-linux-gnu/libdnnl.so.2.6','cpu',2,'{"CUDA_HOME":"/usr/local/cuda","OMP_NUM_THREADS":"2","OMP_PLACES":"{0},{1}","OMP_PROC_BIND":"close"}','{"isa":"avx512_core","threading":"OpenMP","commit":"N/A","openmp":"/usr/lib/x86_64-linux-gnu/libgomp.so.1.0.0","thread_cpus":"0 1"}','{"/opt/opdiff/workers/onednn-95ce13147a6058eb/worker":"7eab477e0ee0c3f615ada73c935b3d9b","/usr/lib/x86_64-linux-gnu/libdnnl.so.2.6":"36a6c7135ef5c5b0bdef8b4bcd96636d","/usr/lib/x86_64-linux-gnu/libstdc++.so.6.0.30":"ee3191be0a93a50d75ecc8bf648d1a18","/usr/lib/x86_64-linux-gnu/libm.so.6":"9e84f2049a6dc2d558f98d06626bfe48","/usr/lib/x86_64-linux-gnu/libgcc_s.so.1":"d2006de03f0eafc6686ea6e7e8829b08","/usr/lib/x86_64-linux-gnu/libc.so.6":"aff81b5f1b6787f0964098e82b64475f","/usr/lib/x86_64-linux-gnu/libOpenCL.so.1.0.0":"5814acb005ae5475484b28f367b360eb","/usr/lib/x86_64-linux-gnu/libgomp.so.1.0.0":"8d77ef0231958bf344e6dbc25e57484c","/usr/lib/x86_64-linux-gnu/ld-linux-x86-64.so.2":"ed13b162206a81853afd16feb2f07d09"}');
INSERT INTO "builds" VALUES(1,'new','onednn@3.13.4','onednn','3.13.4','/opt/opdiff/releases/onednn-3.13.4/lib/libdnnl.so.3.13','cpu',2,'{"CUDA_HOME":"/usr/local/cuda","OMP_NUM_THREADS":"2","OMP_PLACES":"{0},{1}","OMP_PROC_BIND":"close"}','{"isa":"avx512_core","threading":"OpenMP","commit":"N/A","openmp":"/opt/opdiff/releases/onednn-3.13.4/lib/libgomp.so.1.0.0","thread_cpus":"0 1"}','{"/opt/opdiff/workers/onednn-515c86dbce7cad98/worker":"143a19d9b82a7578d8b610f3a48976b5","/opt/opdiff/releases/onednn-3.13.4/lib/libdnnl.so.3.13":"7c68ffa0852cd49ec447a69b5676128c","/opt/opdiff/releases/onednn-3.13.4/lib/libstdc++.so.6.0.36":"772fec5e8fb14a6b444b4aaf7eef5f71","/usr/lib/x86_64-linux-gnu/libm.so.6":"9e84f2049a6dc2d558f98d06626bfe48","/opt/opdiff/releases/onednn-3.13.4/lib/libgcc_s.so.1":"6605f4dd3659fcddf92d088948f2fcd1","/usr/lib/x86_64-linux-gnu/libc.so.6":"aff81b5f1b6787f0964098e82b64475f","/usr/lib/x86_64-linux-gnu/librt.so.1":"3ce525beb208efb17ddd2e64b0eaeb5a","/usr/lib/x86_64-linux-gnu/libpthread.so.0":"ff094a698d07f3d6025f823467142c54","/usr/lib/x86_64-linux-gnu/libdl.so.2":"7c9d57e4445c7d8ab19cbad3a736ff6a","/opt/opdiff/releases/onednn-3.13.4/lib/libgomp.so.1.0.0":"ac76cb244620ee7b9ada6f233bde8dde","/usr/lib/x86_64-linux-gnu/ld-linux-x86-64.so.2":"ed13b162206a81853afd16feb2f07d09"}');
CREATE TABLE conclusions (
  run_id INTEGER PRIMARY KEY REFERENCES runs ON DELETE CASCADE,
  exit_code INTEGER NOT NULL,
  notices TEXT NOT NULL  -- JSON list
);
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
INSERT INTO "figures" VALUES(1,1,'base',0,'first call','ns',1091647.5);
INSERT INTO "figures" VALUES(1,1,'base',1,'peak memory','bytes',73728.0);
INSERT INTO "figures" VALUES(1,1,'new',0,'first call','ns',3675534.5);
INSERT INTO "figures" VALUES(1,1,'new',1,'peak memory','bytes',933888.0);
INSERT INTO "figures" VALUES(1,2,'base',0,'first call','ns',1578500.0);
INSERT INTO "figures" VALUES(1,2,'base',1,'peak memory','bytes',184320.0);
INSERT INTO "figures" VALUES(1,2,'new',0,'first call','ns',8619702.0);
INSERT INTO "figures" VALUES(1,2,'new',1,'peak memory','bytes',1241088.0);
CREATE TABLE findings (
  run_id INTEGER NOT NULL REFERENCES runs ON DELETE CASCADE,
  position INTEGER NOT NULL,
  row_id INTEGER NOT NULL REFERENCES row_keys,
  kind TEXT NOT NULL,
  state TEXT NOT NULL,
  ratio REAL,
  since_revision TEXT NOT NULL,
  after_revision TEXT NOT NULL,
  remark TEXT NOT NULL, commits TEXT NOT NULL DEFAULT '[]', bisect_command TEXT NOT NULL DEFAULT '',
  PRIMARY KEY (run_id, position)
) WITHOUT ROWID;
CREATE TABLE machines (
  run_id INTEGER PRIMARY KEY REFERENCES runs ON DELETE CASCADE,
  cpu TEXT NOT NULL,
  system TEXT NOT NULL,
  cpus INTEGER NOT NULL,
  memory_bytes INTEGER NOT NULL,
  conditions TEXT NOT NULL  -- JSON object
);
INSERT INTO "machines" VALUES(1,'Intel(R) Xeon(R) Processor @ 2.00GHz','Linux 7.3.0-fc-v793 x86_64',2,25273536512,'{"governor":"not visible here","turbo":"not visible here","SMT":"off","cgroup quota":"none","load":"52% from other programs","steal time":"0.0%"}');
CREATE TABLE nights (
  run_id INTEGER PRIMARY KEY REFERENCES runs ON DELETE CASCADE,
  series TEXT NOT NULL,
  revision TEXT NOT NULL,
  date TEXT NOT NULL,
  anchor_label TEXT NOT NULL,
  anchor_was_moved INTEGER NOT NULL,
  anchor_identity TEXT NOT NULL,
  new_identity TEXT NOT NULL
, is_drill INTEGER);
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
, is_drill INTEGER);
INSERT INTO "plans" VALUES(1,'fd895446a3b2c4454f95721f38f1f99c','["a99690233aa18f41f4a3aed7ff9dc5c8","f1f2fa15e54d09dd79a1c4acab421e90"]',1,1,'[]',0,'',NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL);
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
  new_kernel_mode_ns REAL, new_call_mode_ns REAL, new_end_to_end_mode_ns REAL, threshold REAL, proven_low REAL, proven_high REAL, calls REAL, sweeps TEXT, expected_value REAL, base_value REAL, base_low_ns REAL, base_high_ns REAL, new_value REAL, new_low_ns REAL, new_high_ns REAL, lacks_reference INTEGER NOT NULL DEFAULT 0, value_type TEXT NOT NULL DEFAULT 'f32', total_ratio REAL,
  PRIMARY KEY (run_id, row_id)
) WITHOUT ROWID;
INSERT INTO "results" VALUES(1,1,0,524288.0,49152.0,1.1444091796875e-05,0.421875298022087,'unsure',1.1820529921208045021e+00,NULL,NULL,2,0,NULL,'{"kernel_changed":"kernel changed: brg:avx512_core -> brg_matmul:avx512_core","undecided":"out of time; --budget 11s would probably decide it"}','{"output":"bits"}','ok',NULL,'brg:avx512_core',5.65206982059870539567e-07,10514.725,1091647.5,73728.0,NULL,NULL,NULL,'ok',NULL,'brg_matmul:avx512_core',5.65206982059870539567e-07,1.30022833333333346673e+04,3675534.5,933888.0,NULL,NULL,NULL,0.03,NULL,NULL,NULL,NULL,NULL,NULL,10453.2,10576.25,NULL,1.2932400000000001455e+04,1.30721666666666678797e+04,0,'f32',1.2);
INSERT INTO "results" VALUES(1,2,1,1048576.0,81920.0,1.1444091796875e-05,0.578124701977913,'unsure',1.19849070147435221578e+00,NULL,NULL,1,0,NULL,'{"kernel_changed":"kernel changed: brg:avx512_core -> brg_matmul:avx512_core","undecided":"out of time; --budget 11s would probably decide it"}','{"grad_lhs":"bits","grad_rhs":"bits"}','ok',NULL,'brg:avx512_core',6.8328940713477828669e-07,2.3444166666666664241e+04,1578500.0,184320.0,NULL,NULL,NULL,'ok',NULL,'brg_matmul:avx512_core',6.8328940713477828669e-07,2.89316666666666642403e+04,8619702.0,1241088.0,NULL,NULL,NULL,0.03,NULL,NULL,NULL,NULL,NULL,NULL,2.3444166666666664241e+04,2.3444166666666664241e+04,NULL,2.89316666666666642403e+04,2.89316666666666642403e+04,0,'f32',1.2);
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
INSERT INTO "rounds" VALUES(1,1,1,'nbbnnbbnbnnbnbbnnbbnbnnbnbbnbnnb',6,6,'[43334,42912,60950,43389,60610,63538,75858,63377,7421998,62267,71455,61280,74003,65765,71951,75483]','[55354,53156,53255,72933,76793,78282,77893,95303,78584,78108,82360,1256007,81662,114793,78776,98484]',NULL,NULL,NULL,NULL);
INSERT INTO "rounds" VALUES(1,1,2,'bnnbnbbnbnnbnbbnnbbnnbbnnbbnbnnb',5,5,'[51366,51744,78671,53628,607878,77925,50272,52673,51859,53437,398479,41610,37057,36385,39320,57731]','[64358,66195,65921,79084,65247,64966,82302,64028,62890,85856,87848,43781,40916,45608,41695,40080]',NULL,NULL,NULL,NULL);
INSERT INTO "rounds" VALUES(1,2,1,'bnnbnbbnbnnbbnnbbnnbbnnbbnnbbnnb',3,3,'[71737,70648,55928,56223,88752,69393,73728,69467,68726,69892,72846,71568,70017,70893,75229,69739]','[89451,87049,60067,59346,89431,86462,85759,85215,86911,87971,85369,86679,88821,89244,85566,87110]',NULL,NULL,NULL,NULL);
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
INSERT INTO "row_keys" VALUES(1,'dot:lhs=64x64,rhs=64x64','dot','forward',2,'warm','call');
INSERT INTO "row_keys" VALUES(2,'dot:lhs=64x64,rhs=64x64','dot','backward',2,'warm','call');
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
, is_unpaired INTEGER NOT NULL DEFAULT 0);
INSERT INTO "runs" VALUES(1,'dfd5ed05-eb49-47b3-8094-a7776805304b','compare','2026-12-26T23:59:57Z','0.1.0','finished','',2111567127,0.03,'warm','call',300000000.0,265017951.0,'["opdiff","compare","onednn","onednn@3.13.4"]','["timing is noisier than it could be (load 52% from other programs); ''opdiff doctor'' has the remedies"]',0);
CREATE TABLE step_logs (
  run_id INTEGER PRIMARY KEY REFERENCES runs ON DELETE CASCADE,
  word TEXT NOT NULL,
  first_number INTEGER NOT NULL,
  steady_first INTEGER NOT NULL,
  steady_last INTEGER NOT NULL,
  steady_was_given INTEGER NOT NULL
);
CREATE TABLE training_calls (
  run_id INTEGER NOT NULL REFERENCES runs ON DELETE CASCADE,
  position INTEGER NOT NULL,
  layer TEXT NOT NULL,
  case_text TEXT NOT NULL,
  pass TEXT NOT NULL,
  base_ns REAL, new_ns REAL,
  PRIMARY KEY (run_id, position)
) WITHOUT ROWID;
CREATE TABLE training_epochs (
  run_id INTEGER NOT NULL REFERENCES runs ON DELETE CASCADE,
  epoch INTEGER NOT NULL,
  steps INTEGER NOT NULL,
  base_accuracy REAL, new_accuracy REAL,
  PRIMARY KEY (run_id, epoch)
) WITHOUT ROWID;
CREATE TABLE training_probes (
  run_id INTEGER NOT NULL REFERENCES runs ON DELETE CASCADE,
  position INTEGER NOT NULL,
  step INTEGER NOT NULL,
  digits REAL,  -- NULL: bit for bit
  base_fault TEXT NOT NULL, new_fault TEXT NOT NULL,
  PRIMARY KEY (run_id, position, step)
) WITHOUT ROWID;
CREATE TABLE training_steps (
  run_id INTEGER NOT NULL REFERENCES runs ON DELETE CASCADE,
  step INTEGER NOT NULL,
  base_loss REAL, base_error REAL, base_ns REAL,
  new_loss REAL, new_error REAL, new_ns REAL,
  PRIMARY KEY (run_id, step)
) WITHOUT ROWID;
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
CREATE INDEX nights_by_series ON nights (series, date, run_id);
DELETE FROM "sqlite_sequence";
INSERT INTO "sqlite_sequence" VALUES('runs',1);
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
COMMIT;
