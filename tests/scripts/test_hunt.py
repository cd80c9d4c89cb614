"""`hunt` and `explain`, on a worker with set times and planted faults."""

import json
import os
import shutil
import sqlite3
import subprocess
import time
from contextlib import closing

from sandbox import OPDIFF, SCRIPTED, Sandbox, main

BUILDS = [f"worker:{SCRIPTED}"] * 2
SET_TIMES = ["--timing=kernel", "--threads=1", "--env=SCRIPT_NS=100000", "--seed=1"]
HUNT = ["hunt", *BUILDS, *SET_TIMES, "--pass=forward"]
# The cases of relu whose last axis is 1 and is not their only one.
PLANTED = ["--new-env=SCRIPT_OP=relu", "--new-env=SCRIPT_SHAPE=*x1"]
SLOWER = [*PLANTED, "--new-env=SCRIPT_PATTERN=steady"]


class Jobs(Sandbox):
    def report(self, *words, codes=(0,), env=None):
        done = self.run_here(OPDIFF, *words, "--format=json", codes=codes, env=env)
        return json.loads(done.stdout)

    def query(self, sql):
        with closing(sqlite3.connect(self.folder / "opdiff.db")) as database:
            return [row[0] for row in database.execute(sql)]


class Hunt(Jobs):
    def hunt_on(self, *words, list_name="causes"):
        """A busy machine needs more time, so the hunt is resumed until it has found something."""
        resume = []
        for budget_s in (3, 8, 20, 60):
            run = self.report(*words, f"--budget={budget_s}s", *resume)
            if run[list_name]:
                break
            resume = [f"--resume={run['run']}"]
        return run

    def check_one_cause(self, run, kind):
        self.assertEqual(
            [(each["kind"], each["case"]) for each in run["causes"]], [(kind, "relu:data=1x1")]
        )

    def test_a_planted_slowdown_is_one_cause_with_its_smallest_case_and_fails_a_gate(self):
        outputs = [f"--output=found.{ending}" for ending in ("yaml", "md", "html", "txt")]
        run = self.hunt_on(*HUNT, *SLOWER, "--filter=relu", "--filter=sin", *outputs)
        self.check_one_cause(run, "slower")
        self.assertEqual(run["coverage"]["operators"], ["relu", "sin"])
        self.assertGreater(run["tried"], len(run["rows"]))
        self.assertEqual(run["threshold"], 0.1)
        self.assertAlmostEqual(run["causes"][0]["ratio"], 3)
        self.assertLess(sum(row["share"] for row in run["rows"]), 1)
        for ending in ("md", "html", "txt"):
            self.assertRegex((self.folder / f"found.{ending}").read_text(), r"1 cause in \d+ cases")
        self.report("gate", *BUILDS, *SET_TIMES, *SLOWER, "--suite=found.yaml", codes=(1,))

    def test_leads_that_are_one_process_s_luck_are_never_findings(self):
        luck = ["--env=SCRIPT_PATTERN=two-mode", "--env=SCRIPT_SEED=seed"]
        run = self.report(*HUNT, *luck, "--case=relu:data=4x4", "--budget=4s")
        self.assertTrue(self.query("SELECT 1 FROM trials WHERE looks > 1"))
        self.assertEqual(run["causes"], [])

    def test_faults_are_found_and_shrunk(self):
        for fault, kind in {
            "crash": "failed",
            "wrong": "wrong",
            "overrun": "wrong",
            "refuse": "failed",
        }.items():
            with self.subTest(fault):
                planted = [*PLANTED, f"--new-env=SCRIPT_FAULT={fault}"]
                self.check_one_cause(self.hunt_on(*HUNT, *planted, "--case=relu:data=8x3x1"), kind)

    def test_a_fault_of_both_sides_is_listed_apart(self):
        run = self.hunt_on(
            *HUNT, "--env=SCRIPT_FAULT=crash", "--case=relu:data=8x8", list_name="shared_faults"
        )
        self.assertEqual(run["causes"], [])
        self.assertEqual(
            [(each["kind"], each["case"]) for each in run["shared_faults"]],
            [("failed", "relu:data=1")],
        )

    def test_a_worker_cannot_take_all_memory(self):
        greedy = [*PLANTED, "--new-env=SCRIPT_MEGABYTES=3000"]
        run = self.hunt_on(*HUNT, *greedy, "--filter=relu")
        self.assertEqual([each["kind"] for each in run["causes"]], ["failed"])

    def test_the_seed_picks_the_cases(self):
        for seed in (5, 5, 6):
            self.report(
                *(f"--seed={seed}" if each == "--seed=1" else each for each in HUNT),
                "--filter=relu",
                "--budget=1s",
            )
        drawn = "SELECT case_text FROM trials WHERE origin = 'drawn' AND run_id = {} LIMIT 3"
        first, again, other = (self.query(drawn.format(run)) for run in (1, 2, 3))
        self.assertEqual(first, again)
        self.assertNotEqual(first, other)

    def test_a_killed_hunt_goes_on_where_it_was(self):
        hunt = [*HUNT, *SLOWER, "--case=relu:data=8x3x1", "--resume=auto"]
        with subprocess.Popen([OPDIFF, *hunt, "--budget=20s", "-q"], cwd=self.folder) as first:
            time.sleep(3)
            first.kill()
        before = self.query("SELECT case_text FROM trials")
        self.assertTrue(before)
        run = self.report(*hunt, "--budget=8s")
        self.check_one_cause(run, "slower")
        after = self.query("SELECT case_text FROM trials WHERE origin != 'shrunk'")
        self.assertEqual((run["run"], after[: len(before)]), (1, before))
        self.assertEqual(len(set(after)), len(after))
        self.check_one_cause(self.report(*hunt[:-1], "--resume=1", "--budget=10s"), "slower")

    def test_shards_share_the_chance_of_a_false_alarm_and_merge(self):
        hunt = [*HUNT, *SLOWER, "--case=relu:data=8x3x1"]
        shards = [self.hunt_on(*hunt, f"--shard={n}/2", f"--db={n}.db") for n in (1, 2)]
        self.assertAlmostEqual(shards[0]["rows"][0]["share"], 0.5 / 51)
        merged = self.report("merge", "1.db", "2.db")
        self.check_one_cause(merged, "slower")
        self.assertGreater(merged["tried"], max(each["tried"] for each in shards))

    def test_a_night_hunts_and_keeps_its_own_answer(self):
        night = ["nightly", "main", *BUILDS, *SET_TIMES, "--rev=a", "--case=sin:data=4"]
        run = self.report(*night, "--hunt=1s", "--budget=20s")
        self.assertRegex(run["notices"][0], r"tonight's hunt tried \d+ case")
        self.assertEqual(
            (run["budget_ns"], self.query("SELECT verb FROM runs")), (19e9, ["hunt", "nightly"])
        )

    def test_bad_input_names_its_remedy(self):
        for words, message in {
            "--filter=rleu": "did you mean 'relu'",
            "--set=batch=4": "a hunt takes precision",
            "--set=precision=f33": "f32",
            "--filter=*nothing*": "no case could be compared",
        }.items():
            self.assertIn(
                message, self.run_here(OPDIFF, *HUNT, words, "--budget=1s", codes=(2,)).stderr
            )


class Explain(Jobs):
    def test_the_extent_has_the_edge_of_the_change_and_stored_variables_stay_unset(self):
        self.report(
            "compare", *BUILDS, *SET_TIMES, *SLOWER, "--case=relu:data=8x1", "--pass=forward"
        )
        explain = ["explain", "latest", "relu", "--budget=3s", "--env=SCRIPT_NS=100000"]
        unset = self.report(*explain)
        self.assertIn("--new-env SCRIPT_OP=...", unset["notices"][0])
        self.assertIn("does not show the row itself", unset["extent"]["summary"])
        summary = self.report(*explain, *SLOWER, "-o", "why.html")["extent"]["summary"]
        self.assertRegex(
            summary,
            r"^it is slower where data\[1\] is 1 \(not 2 to \d+\); no edge was found in data\[0\]",
        )
        self.assertIn("3.00x", (self.folder / "why.html").read_text())

    def test_a_fault_of_both_sides_is_mapped_as_a_fault(self):
        both = ["--env=SCRIPT_OP=relu", "--env=SCRIPT_SHAPE=*x1", "--env=SCRIPT_FAULT=overrun"]
        cases = ["--case=relu:data=8x1", "--case=relu:data=2", "--pass=forward"]
        self.report("compare", *BUILDS, *SET_TIMES, *both, *cases, codes=(0, 3))
        explain = ["explain", "latest", "relu:data=8x1", "--budget=3s", *both]
        extent = self.report(*explain)["extent"]
        self.assertRegex(extent["summary"], r"^it is wrong where data\[1\] is 1 \(not 2")
        self.assertEqual(extent["axes"][1]["points"][0]["outcome"], "shared_fault")
        refusal = self.run_here(OPDIFF, *explain, "--pass=backward", codes=(2,))
        self.assertIn("only the other pass", refusal.stderr)

    def compare_spin(self):
        """Gives the words that explain the run."""
        spin = "--new-env=SCRIPT_SPIN=500000"
        self.report(
            "compare", *BUILDS, spin, "--threads=1", "--case=relu:data=999", "--pass=forward"
        )
        return ["explain", "1", "relu", spin, "--budget=1ms"]

    def explain_spin(self, env=None):
        return self.report(*self.compare_spin(), env=env)

    def test_the_planted_function_is_named_first_and_repro_has_it(self):
        run = self.explain_spin()
        if not shutil.which("perf") or any("forbidden" in each for each in run["notices"]):
            self.skipTest("perf cannot sample here")
        # A busy machine keeps the worker off its CPU for part of the time.
        first = next(each for each in run["functions"] if each["activity"] != "waiting")
        self.assertEqual((first["name"], first["base_ns"]), ("opdiff::planted_spin", 0))
        self.assertAlmostEqual(sum(each["new_ns"] for each in run["functions"]) / run["new_ns"], 1)
        self.run_here(OPDIFF, "repro", "1", "relu", "--new-env=SCRIPT_SPIN=500000", "-o", "out")
        self.assertIn("planted_spin", (self.folder / "out/why.html").read_text())
        self.assertIn("How far it reaches", (self.folder / "out/issue.md").read_text())

    def test_stacks_are_sampled_without_privileges(self):
        as_user = ["setpriv", "--bounding-set=-all", "--inh-caps=-all"] if os.geteuid() == 0 else []
        probe = [*as_user, "perf", "record", "--event=cpu-clock:u", "true"]
        if not shutil.which("perf") or (
            subprocess.run(probe, cwd=self.folder, capture_output=True, check=False).returncode
        ):
            self.skipTest("perf cannot sample here without privileges")
        explained = self.run_here(*as_user, OPDIFF, *self.compare_spin())
        self.assertIn("opdiff::planted_spin", explained.stdout)

    def test_forbidden_sampling_names_the_setting(self):
        (self.folder / "perf").write_text(
            "#!/bin/sh\necho 'No permission to enable event'; exit 255\n"
        )
        (self.folder / "perf").chmod(0o755)
        run = self.explain_spin(os.environ | {"PATH": f"{self.folder}:{os.environ['PATH']}"})
        self.assertEqual(run["functions"], [])
        self.assertIn("kernel.perf_event_paranoid", run["notices"][0])

    def test_a_database_cannot_choose_what_runs(self):
        self.report("compare", *BUILDS, *SET_TIMES, "--case=relu:data=4")
        trap = self.folder / "trap"
        trap.write_text("#!/bin/sh\ntouch ran\n")
        trap.chmod(0o755)
        python = f"python:{shutil.which('python3')}"
        (self.folder / "empty.py").touch()
        self.report("check", python, "--script=empty.py")
        for words in (
            [f"worker:{trap}"] * 2,
            [python, python, "--script", "trap"],
            ["torch@2.14.1"] * 2 + ["--with", "trap"],
            ["python@trap=1"] * 2,
        ):
            with closing(sqlite3.connect(self.folder / "opdiff.db")) as database, database:
                database.execute(
                    "UPDATE runs SET rerun_words = ?", [json.dumps(["opdiff", "compare", *words])]
                )
            refusal = self.run_here(OPDIFF, "explain", "1", "relu", codes=(2,)).stderr
            self.assertIn("has not been used on this machine", refusal)
        self.assertFalse((self.folder / "ran").exists())


if __name__ == "__main__":
    main()
