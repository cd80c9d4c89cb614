-- A database of format 2, as 'sqlite3 opdiff.db .dump' prints it.
PRAGMA application_id = 1869636710;
PRAGMA user_version = 2;
PRAGMA foreign_keys=OFF;
BEGIN TRANSACTION;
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
INSERT INTO runs VALUES(1,'725e04f6-3e5e-4f22-8875-3ca96f33c6aa','nightly','2026-12-25T21:09:02Z','0.1.0','finished','',2960333046,0.029999999999999998889,'warm','call',100000000.0,124248166.0,'["opdiff","compare","onednn","onednn@3.13.4"]','[]');
CREATE TABLE machines (
  run_id INTEGER PRIMARY KEY REFERENCES runs ON DELETE CASCADE,
  cpu TEXT NOT NULL,
  system TEXT NOT NULL,
  cpus INTEGER NOT NULL,
  memory_bytes INTEGER NOT NULL,
  conditions TEXT NOT NULL  -- JSON object
);
INSERT INTO machines VALUES(1,'AMD EPYC','Linux 7.3.0-fc-v793 x86_64',2,25273536512,'{"governor":"not visible here","turbo":"not visible here","SMT":"off","cgroup quota":"none","load":"not measured","steal time":"not measured"}');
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
INSERT INTO builds VALUES(1,'base','onednn','onednn','2.6.3','/usr/lib/x86_64-linux-gnu/libdnnl.so.2.6','cpu',2,'{"CUDA_HOME":"/usr/local/cuda","OMP_NUM_THREADS":"2","OMP_PLACES":"{0},{1}","OMP_PROC_BIND":"close"}','{"isa":"avx2","threading":"OpenMP","commit":"N/A","openmp":"/usr/lib/x86_64-linux-gnu/libgomp.so.1.0.0","thread_cpus":"0 1"}','{"/opt/opdiff/workers/onednn-c7f0d347b99ce08c/worker":"38f290a0edeaa4a27be789bce6853359","/usr/lib/x86_64-linux-gnu/libdnnl.so.2.6":"36a6c7135ef5c5b0bdef8b4bcd96636d","/usr/lib/x86_64-linux-gnu/libstdc++.so.6.0.30":"ee3191be0a93a50d75ecc8bf648d1a18","/usr/lib/x86_64-linux-gnu/libm.so.6":"9e84f2049a6dc2d558f98d06626bfe48","/usr/lib/x86_64-linux-gnu/libgcc_s.so.1":"d2006de03f0eafc6686ea6e7e8829b08","/usr/lib/x86_64-linux-gnu/libc.so.6":"aff81b5f1b6787f0964098e82b64475f","/usr/lib/x86_64-linux-gnu/libOpenCL.so.1.0.0":"5814acb005ae5475484b28f367b360eb","/usr/lib/x86_64-linux-gnu/libgomp.so.1.0.0":"8d77ef0231958bf344e6dbc25e57484c","/usr/lib/x86_64-linux-gnu/ld-linux-x86-64.so.2":"ed13b162206a81853afd16feb2f07d09"}');
INSERT INTO builds VALUES(1,'new','onednn@3.13.4','onednn','3.13.4','/opt/opdiff/releases/onednn-3.13.4/lib/libdnnl.so.3.13','cpu',2,'{"CUDA_HOME":"/usr/local/cuda","OMP_NUM_THREADS":"2","OMP_PLACES":"{0},{1}","OMP_PROC_BIND":"close"}','{"isa":"avx2","threading":"OpenMP","commit":"N/A","openmp":"/opt/opdiff/releases/onednn-3.13.4/lib/libgomp.so.1.0.0","thread_cpus":"0 1"}','{"/opt/opdiff/workers/onednn-71b0708fc74eca1f/worker":"f7e500f12ed09d068676f13eacf2bddb","/opt/opdiff/releases/onednn-3.13.4/lib/libdnnl.so.3.13":"7c68ffa0852cd49ec447a69b5676128c","/opt/opdiff/releases/onednn-3.13.4/lib/libstdc++.so.6.0.36":"772fec5e8fb14a6b444b4aaf7eef5f71","/usr/lib/x86_64-linux-gnu/libm.so.6":"9e84f2049a6dc2d558f98d06626bfe48","/opt/opdiff/releases/onednn-3.13.4/lib/libgcc_s.so.1":"6605f4dd3659fcddf92d088948f2fcd1","/usr/lib/x86_64-linux-gnu/libc.so.6":"aff81b5f1b6787f0964098e82b64475f","/usr/lib/x86_64-linux-gnu/librt.so.1":"3ce525beb208efb17ddd2e64b0eaeb5a","/usr/lib/x86_64-linux-gnu/libpthread.so.0":"ff094a698d07f3d6025f823467142c54","/usr/lib/x86_64-linux-gnu/libdl.so.2":"7c9d57e4445c7d8ab19cbad3a736ff6a","/opt/opdiff/releases/onednn-3.13.4/lib/libgomp.so.1.0.0":"ac76cb244620ee7b9ada6f233bde8dde","/usr/lib/x86_64-linux-gnu/ld-linux-x86-64.so.2":"ed13b162206a81853afd16feb2f07d09"}');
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
INSERT INTO row_keys VALUES(1,'dot:lhs=8x4,rhs=4x2','dot','forward',2,'warm','call');
INSERT INTO row_keys VALUES(2,'dot:lhs=8x4,rhs=4x2','dot','backward',2,'warm','call');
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
  new_kernel_mode_ns REAL, new_call_mode_ns REAL, new_end_to_end_mode_ns REAL, threshold REAL, proven_low REAL, proven_high REAL, calls REAL, sweeps TEXT, expected_value REAL, base_value REAL, base_low_ns REAL, base_high_ns REAL, new_value REAL, new_low_ns REAL, new_high_ns REAL,
  PRIMARY KEY (run_id, row_id)
) WITHOUT ROWID;
INSERT INTO results VALUES(1,1,0,128.0,224.0,5.7220458984375e-06,0.43201133144475922787,'unsure',1.0290511552663517136,NULL,NULL,2,0,NULL,'{"kernel_changed":"kernel changed: gemm:jit -> brg_matmul:avx2","undecided":"out of time, with too few rounds to tell what --budget would decide it"}','{"output":6.9868568386910885}','ok',NULL,'gemm:jit',6.1852465964088052859e-08,1236.8928353658536707,23545933.0,1900544.0,NULL,NULL,NULL,'ok',NULL,'brg_matmul:avx2',4.625006482659085373e-08,1283.0024390243902417,2135456.0,655360.0,NULL,NULL,NULL,0.029999999999999998889,NULL,NULL,NULL,NULL,NULL,NULL,1226.0731707317072505,1247.7125000000000909,NULL,1253.8048780487804378,1312.2000000000000455);
INSERT INTO results VALUES(1,2,1,256.0,384.0,6.5120955703222177953e-06,0.56798866855524077212,'unsure',1.2065941754699887056,NULL,NULL,1,0,NULL,'{"kernel_changed":"kernel changed: gemm:jit -> brg_matmul:avx2","undecided":"out of time; --budget 4.4s would probably decide it"}','{"grad_lhs":6.958139023670757,"grad_rhs":7.009527549233722}','ok',NULL,'gemm:jit',6.2072224013126185192e-08,2280.4999999999999999,23164469.0,1916928.0,NULL,NULL,NULL,'ok',NULL,'brg_matmul:avx2',5.8035672207703667786e-08,2805.0,3675189.0,1245184.0,NULL,NULL,NULL,0.029999999999999998889,NULL,NULL,NULL,NULL,NULL,NULL,2280.4999999999999999,2280.4999999999999999,NULL,2805.0,2805.0);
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
INSERT INTO rounds VALUES(1,1,1,'bnnbnbbnbnnbbnnbnbbnnbbnnbbnnbbn',40,40,'[52247,49583,49883,50214,50345,49934,49604,49773,50394,49071,49814,49683,50074,49723,50726,50004]','[52328,50394,50975,52118,51897,52879,52648,52027,52308,54162,52869,57547,53170,53750,51867,88266]',NULL,NULL,NULL,NULL);
INSERT INTO rounds VALUES(1,1,2,'bnnbnbbnnbbnbnnbnbbnbnnbnbbnnbbn',41,41,'[49773,51226,50174,50144,50134,50544,49974,50304,51276,49733,50534,50264,50614,50134,84317,50274]','[50515,51166,50585,50785,50916,79498,56336,51416,51497,51456,50264,52178,51396,51115,52198,51476]',NULL,NULL,NULL,NULL);
INSERT INTO rounds VALUES(1,2,1,'nbbnbnnbbnnbnbbnbnnbbnnbnbbnnbbn',20,20,'[45185,45515,45004,78487,46126,47419,46186,46106,45926,45705,46057,42440,43161,42519,42499,42409]','[59963,55905,55323,56295,61055,57788,57126,56415,57989,57918,55104,50795,50835,51075,50816,50925]',NULL,NULL,NULL,NULL);
CREATE TABLE conclusions (
  run_id INTEGER PRIMARY KEY REFERENCES runs ON DELETE CASCADE,
  exit_code INTEGER NOT NULL,
  notices TEXT NOT NULL  -- JSON list
);
INSERT INTO conclusions VALUES(1,4,'[]');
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
INSERT INTO nights VALUES(1,'main','3.13.4','2026-12-25T21:09:02Z','onednn',0,'a99690233aa18f41f4a3aed7ff9dc5c8','f1f2fa15e54d09dd79a1c4acab421e90');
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
INSERT INTO plans VALUES(1,'082084c6a4b65545b485068e0481402c','["a99690233aa18f41f4a3aed7ff9dc5c8","f1f2fa15e54d09dd79a1c4acab421e90"]',1,1,'[]',0,'','main','3.13.4','2026-12-25T21:09:02Z','onednn',0,'a99690233aa18f41f4a3aed7ff9dc5c8','f1f2fa15e54d09dd79a1c4acab421e90');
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
DELETE FROM sqlite_sequence;
INSERT INTO sqlite_sequence VALUES('runs',1);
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
COMMIT;
