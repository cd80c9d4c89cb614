-- A database of format 1, as 'sqlite3 opdiff.db .dump' prints it.
PRAGMA application_id = 1869636710;
PRAGMA user_version = 1;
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
INSERT INTO runs VALUES(1,'67451230-4b4c-493b-9d33-c0f4c9ef4604','compare','2026-12-25T13:56:25Z','0.1.0','finished','',2760377451,0.029999999999999998889,'warm','call',30000000000.0,431303022.0,'["opdiff","compare","onednn","onednn@3.13.4"]','[]');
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
INSERT INTO builds VALUES(1,'base','onednn','onednn','2.6.3','/usr/lib/x86_64-linux-gnu/libdnnl.so.2.6','cpu',2,'{"CUDA_HOME":"/usr/local/cuda","OMP_NUM_THREADS":"2","OMP_PLACES":"{0},{1}","OMP_PROC_BIND":"close"}','{"isa":"avx512_core_vnni","threading":"OpenMP","commit":"N/A","openmp":"/usr/lib/x86_64-linux-gnu/libgomp.so.1.0.0","thread_cpus":"0 1"}','{"/opt/opdiff/workers/onednn-0221c12eb8c6bd89/worker":"ad97a2a03d350eca144c399c424b4164","/usr/lib/x86_64-linux-gnu/libdnnl.so.2.6":"36a6c7135ef5c5b0bdef8b4bcd96636d","/usr/lib/x86_64-linux-gnu/libstdc++.so.6.0.30":"ee3191be0a93a50d75ecc8bf648d1a18","/usr/lib/x86_64-linux-gnu/libm.so.6":"9e84f2049a6dc2d558f98d06626bfe48","/usr/lib/x86_64-linux-gnu/libgcc_s.so.1":"d2006de03f0eafc6686ea6e7e8829b08","/usr/lib/x86_64-linux-gnu/libc.so.6":"aff81b5f1b6787f0964098e82b64475f","/usr/lib/x86_64-linux-gnu/libOpenCL.so.1.0.0":"5814acb005ae5475484b28f367b360eb","/usr/lib/x86_64-linux-gnu/libgomp.so.1.0.0":"8d77ef0231958bf344e6dbc25e57484c","/usr/lib/x86_64-linux-gnu/ld-linux-x86-64.so.2":"ed13b162206a81853afd16feb2f07d09"}');
INSERT INTO builds VALUES(1,'new','onednn@3.13.4','onednn','3.13.4','/opt/opdiff/releases/onednn-3.13.4/lib/libdnnl.so.3.13','cpu',2,'{"CUDA_HOME":"/usr/local/cuda","OMP_NUM_THREADS":"2","OMP_PLACES":"{0},{1}","OMP_PROC_BIND":"close"}','{"isa":"avx512_core_vnni","threading":"OpenMP","commit":"N/A","openmp":"/opt/opdiff/releases/onednn-3.13.4/lib/libgomp.so.1.0.0","thread_cpus":"0 1"}','{"/opt/opdiff/workers/onednn-a59a43a6e2a23e90/worker":"b010f69920730b75404886c2367ded95","/opt/opdiff/releases/onednn-3.13.4/lib/libdnnl.so.3.13":"7c68ffa0852cd49ec447a69b5676128c","/opt/opdiff/releases/onednn-3.13.4/lib/libstdc++.so.6.0.36":"772fec5e8fb14a6b444b4aaf7eef5f71","/usr/lib/x86_64-linux-gnu/libm.so.6":"9e84f2049a6dc2d558f98d06626bfe48","/opt/opdiff/releases/onednn-3.13.4/lib/libgcc_s.so.1":"6605f4dd3659fcddf92d088948f2fcd1","/usr/lib/x86_64-linux-gnu/libc.so.6":"aff81b5f1b6787f0964098e82b64475f","/usr/lib/x86_64-linux-gnu/librt.so.1":"3ce525beb208efb17ddd2e64b0eaeb5a","/usr/lib/x86_64-linux-gnu/libpthread.so.0":"ff094a698d07f3d6025f823467142c54","/usr/lib/x86_64-linux-gnu/libdl.so.2":"7c9d57e4445c7d8ab19cbad3a736ff6a","/opt/opdiff/releases/onednn-3.13.4/lib/libgomp.so.1.0.0":"ac76cb244620ee7b9ada6f233bde8dde","/usr/lib/x86_64-linux-gnu/ld-linux-x86-64.so.2":"ed13b162206a81853afd16feb2f07d09"}');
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
  new_kernel_mode_ns REAL, new_call_mode_ns REAL, new_end_to_end_mode_ns REAL,
  PRIMARY KEY (run_id, row_id)
) WITHOUT ROWID;
INSERT INTO results VALUES(1,1,0,32768.0,11264.0,9.2094938750194355906e-06,0.42273001668974824474,'slower',1.2817790614845678831,1.1806880052404982173,1.3610827941643290905,11,0,429517156.0,'{"kernel_changed":"kernel changed: brg:avx512_core -> brg_matmul:avx512_core"}','{"output":"bits"}','ok',NULL,'brg:avx512_core',3.98503754020707984e-07,3044.53125,704307.0,69632.0,NULL,NULL,NULL,'ok',NULL,'brg_matmul:avx512_core',3.98503754020707984e-07,3890.0,1702770.0,651264.0,NULL,NULL,NULL);
INSERT INTO results VALUES(1,2,1,65536.0,20480.0,1.1444091796875e-05,0.57726998331025169974,'slower',1.315108718326323034,1.2717556776890541758,1.3760470761097385317,10,0,391055059.0,'{"kernel_changed":"kernel changed: brg:avx512_core -> brg_matmul:avx512_core"}','{"grad_lhs":"bits","grad_rhs":"bits"}','ok',NULL,'brg:avx512_core',5.3175287806710395304e-07,6115.6388888888886866,953605.50000000000002,147456.0,NULL,NULL,NULL,'ok',NULL,'brg_matmul:avx512_core',5.3175287806710395304e-07,8063.8333333333339393,3003300.5,1566720.0,NULL,NULL,NULL);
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
INSERT INTO rounds VALUES(1,1,1,'nbbnnbbnnbbnbnnbnbbnnbbnbnnbnbbn',17,17,'[52455,50884,50850,49814,63995,48489,50125,49085,48754,50695,49991,50727,49941,49935,51418,50950]','[67152,78084,64259,66041,65292,65635,65525,64578,66076,67027,65939,67227,66184,80110,67319,68319]',NULL,NULL,NULL,NULL);
INSERT INTO rounds VALUES(1,1,2,'bnnbnbbnnbbnbnnbbnnbbnnbbnnbnbbn',17,17,'[55334,53293,53179,52641,53808,53394,53457,52615,54290,53151,54402,53852,52177,52138,66805,52140]','[62819,62986,63792,62666,62640,62963,63395,62875,62850,63919,63915,63075,62067,60769,61931,61722]',NULL,NULL,NULL,NULL);
INSERT INTO rounds VALUES(1,1,3,'bnnbbnnbnbbnbnnbnbbnbnnbbnnbnbbn',16,16,'[48844,48743,48747,49196,84178,47716,47801,48355,48687,49225,48926,47443,48494,46633,48738,47402]','[60187,59085,60426,59393,70317,59425,59871,58943,59009,58997,59340,59954,58700,56867,57769,58357]',NULL,NULL,NULL,NULL);
INSERT INTO rounds VALUES(1,1,4,'bnnbbnnbbnnbnbbnbnnbnbbnnbbnnbbn',17,17,'[52572,52250,51515,51469,52782,51680,50687,50928,65269,51013,53017,60751,52303,51846,50786,52718]','[66722,68039,66089,65869,66525,66499,65321,65151,65569,67600,64668,66352,66732,66413,80747,66627]',NULL,NULL,NULL,NULL);
INSERT INTO rounds VALUES(1,1,5,'nbbnnbbnbnnbbnnbnbbnnbbnnbbnbnnb',17,17,'[49268,48139,48754,59961,48313,47123,59762,48784,48018,48821,49187,48847,48340,49331,47575,47832]','[77256,65809,65891,64537,65464,65860,124751,66277,65604,66369,63687,65217,63464,66375,65340,64566]',NULL,NULL,NULL,NULL);
INSERT INTO rounds VALUES(1,1,6,'bnnbbnnbnbbnnbbnbnnbbnnbnbbnnbbn',18,18,'[54468,52478,52671,53187,55093,54202,54677,53513,54702,54351,53889,53734,51609,53279,53229,52356]','[68579,67371,78070,66408,67832,68510,67587,67349,104146,68518,68440,67838,66545,66539,66925,65506]',NULL,NULL,NULL,NULL);
INSERT INTO rounds VALUES(1,1,7,'nbbnbnnbnbbnbnnbnbbnbnnbbnnbnbbn',17,17,'[52436,51826,52955,51611,52914,53112,56513,52549,51384,53844,51507,50684,50268,52865,49979,51345]','[68027,68112,67076,68381,68242,82210,65523,66456,66433,64623,67870,65964,66495,66722,66891,66362]',NULL,NULL,NULL,NULL);
INSERT INTO rounds VALUES(1,1,8,'nbbnbnnbbnnbbnnbnbbnbnnbbnnbnbbn',17,17,'[54075,54959,54986,51481,67702,51208,52504,52951,52274,53038,51890,52914,54203,53698,54579,53987]','[66941,67435,67990,68038,66217,74771,67435,68184,66845,67572,65960,69168,80858,90733,68921,66770]',NULL,NULL,NULL,NULL);
INSERT INTO rounds VALUES(1,1,9,'bnnbnbbnbnnbnbbnbnnbbnnbnbbnnbbn',16,16,'[47487,48147,47994,45718,47735,48422,61725,48506,49465,50032,49516,46747,59095,45553,45998,45918]','[63447,63616,64747,62886,64222,64597,64495,64734,64505,65114,64290,61689,64291,63048,63047,62478]',NULL,NULL,NULL,NULL);
INSERT INTO rounds VALUES(1,1,10,'nbbnnbbnnbbnbnnbbnnbbnnbnbbnnbbn',17,17,'[52686,51964,51216,50730,51450,51728,52181,52425,51384,52210,52706,52725,53236,68351,53278,52298]','[62325,61222,61118,62337,62264,62867,62572,64073,62902,62570,62177,63407,62625,63728,63013,63726]',NULL,NULL,NULL,NULL);
INSERT INTO rounds VALUES(1,1,11,'bnnbbnnbnbbnbnnbbnnbnbbnbnnbbnnb',17,17,'[48835,49966,48117,48087,49860,48155,48727,49855,48184,48782,48969,48592,49612,61590,48902,49087]','[67737,65870,65759,66704,66144,66048,65467,66392,102688,68417,66047,67487,66147,65909,67706,67146]',NULL,NULL,NULL,NULL);
INSERT INTO rounds VALUES(1,2,1,'nbbnbnnbbnnbbnnbnbbnbnnbnbbnnbbn',9,9,'[58067,56772,56605,55176,68072,52898,55155,55244,53279,54488,53889,55364,58608,55023,71109,56140]','[73430,75357,74219,70115,70892,71418,70486,70811,70631,69755,70248,71463,71905,74521,70574,71307]',NULL,NULL,NULL,NULL);
INSERT INTO rounds VALUES(1,2,2,'nbbnbnnbbnnbbnnbbnnbnbbnnbbnnbbn',9,9,'[57930,71760,56139,70252,55465,56699,56259,57711,57231,56268,56961,56317,57095,58469,56561,56255]','[71484,71173,71453,70998,72389,71256,72634,74346,73236,87400,72592,87083,72055,74674,71435,73389]',NULL,NULL,NULL,NULL);
INSERT INTO rounds VALUES(1,2,3,'bnnbbnnbnbbnbnnbbnnbnbbnnbbnnbbn',8,8,'[47359,47110,47007,47347,47387,47973,47300,48737,48401,47062,48174,60696,48210,48832,47735,48251]','[62364,61659,63277,61685,61464,63368,62787,63254,62165,63110,63403,63612,63359,62220,79831,62979]',NULL,NULL,NULL,NULL);
INSERT INTO rounds VALUES(1,2,4,'bnnbbnnbnbbnbnnbbnnbnbbnnbbnnbbn',9,9,'[54584,55991,56837,55918,53146,53813,68277,57163,56877,55396,54092,55893,55384,53473,56000,57018]','[73775,72423,74045,72208,70565,72495,74158,74347,82951,73069,73145,72084,73213,71979,84752,73082]',NULL,NULL,NULL,NULL);
INSERT INTO rounds VALUES(1,2,5,'nbbnnbbnnbbnbnnbbnnbbnnbbnnbbnnb',9,9,'[52889,51428,52890,52358,54857,53524,54758,52564,89204,55051,54564,51472,51815,53716,51751,52240]','[70075,70869,75315,72978,71936,73660,75860,72188,72325,73304,73265,72998,71706,88028,72339,71709]',NULL,NULL,NULL,NULL);
INSERT INTO rounds VALUES(1,2,6,'bnnbbnnbnbbnbnnbnbbnnbbnnbbnnbbn',9,9,'[57262,53941,53507,54687,53439,53845,54873,54906,53437,54244,54973,55303,55505,55495,54868,54341]','[71887,72175,81345,70014,69238,70569,69875,71289,70017,72332,69468,69765,71089,86672,70388,71757]',NULL,NULL,NULL,NULL);
INSERT INTO rounds VALUES(1,2,7,'nbbnbnnbnbbnbnnbnbbnnbbnnbbnnbbn',9,9,'[55315,70978,55046,71750,55850,55482,72141,56955,55562,55863,55002,56557,56529,56128,81709,55659]','[72598,71543,75302,74736,111593,74951,75056,74999,73478,75265,73214,74147,74436,74437,73982,73682]',NULL,NULL,NULL,NULL);
INSERT INTO rounds VALUES(1,2,8,'bnnbnbbnbnnbbnnbbnnbbnnbnbbnbnnb',9,9,'[58304,56341,57769,57616,56975,57916,58054,57587,56814,58214,58246,57528,54908,55218,56948,57751]','[75173,72981,75041,75379,75098,75535,85365,72913,73210,73543,74235,73765,73319,75888,86697,73811]',NULL,NULL,NULL,NULL);
INSERT INTO rounds VALUES(1,2,9,'nbbnbnnbnbbnnbbnbnnbnbbnnbbnbnnb',8,8,'[48329,48589,50020,49517,48398,48129,48382,48054,48375,48501,50661,48236,48712,49264,48695,49219]','[62602,63567,64099,64916,64216,64671,63802,64867,65402,64823,64651,64553,63421,65328,75359,64604]',NULL,NULL,NULL,NULL);
INSERT INTO rounds VALUES(1,2,10,'bnnbbnnbnbbnnbbnbnnbbnnbbnnbnbbn',9,9,'[54966,55198,54636,54482,54633,54041,53025,54485,53601,54921,55435,56237,54213,54467,55781,54854]','[72680,72691,71410,70537,71350,72214,72282,71260,71271,72398,71882,71173,83424,71109,71482,72169]',NULL,NULL,NULL,NULL);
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
COMMIT;
