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
INSERT INTO runs VALUES(1,'0b8d33d0-9851-42b4-aa88-ada85528e3b0','nightly','2026-12-25T17:40:02Z','0.1.0','finished','',1610455385,0.029999999999999998889,'warm','call',3000000000.0,296855315.0,'["opdiff","compare","onednn","onednn@3.13.4"]','[]');
CREATE TABLE machines (
  run_id INTEGER PRIMARY KEY REFERENCES runs ON DELETE CASCADE,
  cpu TEXT NOT NULL,
  system TEXT NOT NULL,
  cpus INTEGER NOT NULL,
  memory_bytes INTEGER NOT NULL,
  conditions TEXT NOT NULL  -- JSON object
);
INSERT INTO machines VALUES(1,'Intel(R) Xeon(R) Processor @ 2.60GHz','Linux 7.3.0-fc-v793 x86_64',2,25273536512,'{"governor":"not visible here","turbo":"not visible here","SMT":"off","cgroup quota":"none","load":"0% from other programs","steal time":"0.0%"}');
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
INSERT INTO builds VALUES(1,'base','onednn','onednn','2.6.3','/usr/lib/x86_64-linux-gnu/libdnnl.so.2.6','cpu',2,'{"CUDA_HOME":"/usr/local/cuda","OMP_NUM_THREADS":"2","OMP_PLACES":"{0},{1}","OMP_PROC_BIND":"close"}','{"isa":"avx512_core_vnni","threading":"OpenMP","commit":"N/A","openmp":"/usr/lib/x86_64-linux-gnu/libgomp.so.1.0.0","thread_cpus":"0 1"}','{"/opt/opdiff/workers/onednn-745c98e4b4ccebce/worker":"88a35c64e83d2efca8ca10df35b39e6e","/usr/lib/x86_64-linux-gnu/libdnnl.so.2.6":"36a6c7135ef5c5b0bdef8b4bcd96636d","/usr/lib/x86_64-linux-gnu/libstdc++.so.6.0.30":"ee3191be0a93a50d75ecc8bf648d1a18","/usr/lib/x86_64-linux-gnu/libm.so.6":"9e84f2049a6dc2d558f98d06626bfe48","/usr/lib/x86_64-linux-gnu/libgcc_s.so.1":"d2006de03f0eafc6686ea6e7e8829b08","/usr/lib/x86_64-linux-gnu/libc.so.6":"aff81b5f1b6787f0964098e82b64475f","/usr/lib/x86_64-linux-gnu/libOpenCL.so.1.0.0":"5814acb005ae5475484b28f367b360eb","/usr/lib/x86_64-linux-gnu/libgomp.so.1.0.0":"8d77ef0231958bf344e6dbc25e57484c","/usr/lib/x86_64-linux-gnu/ld-linux-x86-64.so.2":"ed13b162206a81853afd16feb2f07d09"}');
INSERT INTO builds VALUES(1,'new','onednn@3.13.4','onednn','3.13.4','/opt/opdiff/releases/onednn-3.13.4/lib/libdnnl.so.3.13','cpu',2,'{"CUDA_HOME":"/usr/local/cuda","OMP_NUM_THREADS":"2","OMP_PLACES":"{0},{1}","OMP_PROC_BIND":"close"}','{"isa":"avx512_core_vnni","threading":"OpenMP","commit":"N/A","openmp":"/opt/opdiff/releases/onednn-3.13.4/lib/libgomp.so.1.0.0","thread_cpus":"0 1"}','{"/opt/opdiff/workers/onednn-5cb1f532815822bf/worker":"e9bf5d5462ab835cd727d5cca76d9d53","/opt/opdiff/releases/onednn-3.13.4/lib/libdnnl.so.3.13":"7c68ffa0852cd49ec447a69b5676128c","/opt/opdiff/releases/onednn-3.13.4/lib/libstdc++.so.6.0.36":"772fec5e8fb14a6b444b4aaf7eef5f71","/usr/lib/x86_64-linux-gnu/libm.so.6":"9e84f2049a6dc2d558f98d06626bfe48","/opt/opdiff/releases/onednn-3.13.4/lib/libgcc_s.so.1":"6605f4dd3659fcddf92d088948f2fcd1","/usr/lib/x86_64-linux-gnu/libc.so.6":"aff81b5f1b6787f0964098e82b64475f","/usr/lib/x86_64-linux-gnu/librt.so.1":"3ce525beb208efb17ddd2e64b0eaeb5a","/usr/lib/x86_64-linux-gnu/libpthread.so.0":"ff094a698d07f3d6025f823467142c54","/usr/lib/x86_64-linux-gnu/libdl.so.2":"7c9d57e4445c7d8ab19cbad3a736ff6a","/opt/opdiff/releases/onednn-3.13.4/lib/libgomp.so.1.0.0":"ac76cb244620ee7b9ada6f233bde8dde","/usr/lib/x86_64-linux-gnu/ld-linux-x86-64.so.2":"ed13b162206a81853afd16feb2f07d09"}');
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
INSERT INTO row_keys VALUES(1,'dot:lhs=64x32,rhs=32x8','dot','forward',2,'warm','call');
INSERT INTO row_keys VALUES(2,'dot:lhs=64x32,rhs=32x8','dot','backward',2,'warm','call');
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
  new_kernel_mode_ns REAL, new_call_mode_ns REAL, new_end_to_end_mode_ns REAL, threshold REAL, proven_low REAL, proven_high REAL,
  PRIMARY KEY (run_id, row_id)
) WITHOUT ROWID;
INSERT INTO results VALUES(1,1,0,32768.0,11264.0,9.2094938750194355906e-06,0.42273001668974824474,'slower',1.2430339161364662992,1.1702081766450493915,1.327121583668678717,11,0,295855753.0,'{"kernel_changed":"kernel changed: brg:avx512_core -> brg_matmul:avx512_core"}','{"output":"bits"}','ok',NULL,'brg:avx512_core',3.98503754020707984e-07,1999.9074074074073905,368234.0,69632.0,NULL,NULL,NULL,'ok',NULL,'brg_matmul:avx512_core',3.98503754020707984e-07,2460.9807692307695105,885335.0,651264.0,NULL,NULL,NULL,0.029999999999999998889,1.1702081766450493915,1.327121583668678717);
INSERT INTO results VALUES(1,2,1,65536.0,20480.0,1.1444091796875e-05,0.57726998331025169974,'slower',1.2197831472995392942,1.1942747340574129122,1.2873647017840701423,10,0,277385295.0,'{"kernel_changed":"kernel changed: brg:avx512_core -> brg_matmul:avx512_core"}','{"grad_lhs":"bits","grad_rhs":"bits"}','ok',NULL,'brg:avx512_core',5.3175287806710395304e-07,4020.2692307692304892,551998.0,147456.0,NULL,NULL,NULL,'ok',NULL,'brg_matmul:avx512_core',5.3175287806710395304e-07,4992.7884615384609786,1613680.0,1572864.0,NULL,NULL,NULL,0.029999999999999998889,1.1942747340574129122,1.2873647017840701423);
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
INSERT INTO rounds VALUES(1,1,1,'bnnbbnnbnbbnbnnbnbbnnbbnnbbnnbbn',22,22,'[44555,50836,44271,44350,46280,44902,44682,47384,44561,45034,43509,43629,43474,44417,47991,44140]','[50762,51991,62460,51581,51756,51621,51657,52651,51488,57162,58497,51740,51909,51712,59415,70796]',NULL,NULL,NULL,NULL);
INSERT INTO rounds VALUES(1,1,2,'nbbnnbbnnbbnnbbnnbbnbnnbnbbnbnnb',25,25,'[50073,50131,50726,50566,48959,116313,51852,49678,50517,49560,59298,50630,62399,64920,51934,49274]','[65164,98202,67198,63996,61866,66945,64482,67292,63201,64028,64576,80412,82852,64248,65723,61912]',NULL,NULL,NULL,NULL);
INSERT INTO rounds VALUES(1,2,1,'bnnbbnnbbnnbbnnbnbbnbnnbbnnbbnnb',14,14,'[54256,53491,54155,54558,54494,54030,54750,56138,55268,55630,55489,61297,56033,55288,54196,56245]','[66601,65353,64869,65428,66820,66075,66828,66338,72621,66307,66327,66798,67257,65883,67652,66598]',NULL,NULL,NULL,NULL);
INSERT INTO rounds VALUES(1,2,2,'nbbnnbbnnbbnbnnbnbbnbnnbnbbnnbbn',13,13,'[52288,53626,52238,53018,53190,52328,53288,52767,52217,52264,53098,51987,52313,52275,52754,51035]','[64882,65991,64700,65124,65081,76256,65750,65201,66210,65215,63952,64916,65295,90298,64199,64192]',NULL,NULL,NULL,NULL);
CREATE TABLE conclusions (
  run_id INTEGER PRIMARY KEY REFERENCES runs ON DELETE CASCADE,
  exit_code INTEGER NOT NULL,
  notices TEXT NOT NULL  -- JSON list
);
INSERT INTO conclusions VALUES(1,1,'[]');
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
INSERT INTO findings VALUES(1,0,1,'slower','new',1.2430339073352347778,'3.13.4','','');
INSERT INTO findings VALUES(1,1,2,'slower','new',1.2197831527256697281,'3.13.4','','');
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
INSERT INTO nights VALUES(1,'main','3.13.4','2026-12-25T17:39:53Z','onednn',0,'a99690233aa18f41f4a3aed7ff9dc5c8','f1f2fa15e54d09dd79a1c4acab421e90');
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
