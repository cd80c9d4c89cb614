"""A model's rows in every job and report, on a worker with set times."""

import json
import sys

from sandbox import OPDIFF, SOURCE, Sandbox, main

SLOWER = ["--new-env=SINH_NS=600000", "--new-env=CLONES=1"]


class Models(Sandbox):
    def setUp(self):
        super().setUp()
        worker = self.folder / "worker"
        worker.write_text(
            f"#!/bin/sh\nexec {sys.executable} -S {SOURCE}/tests/workers/model_worker.py"
        )
        worker.chmod(0o755)
        self.builds = [f"worker:{worker}"] * 2

    def report(self, *words, codes=(0,)):
        return json.loads(self.run_here(OPDIFF, *words, "--format=json", codes=codes).stdout)

    def check_blame(self, run):
        verdicts = [row["verdict"] for row in run["rows"]]
        self.assertEqual(verdicts, ["slower", "slower", "same", "same", "ok"])
        first = run["model"]["blame"][0]
        self.assertEqual((first["op"], first["base_ns"]), ("aten.sinh", 600_000))
        self.assertAlmostEqual(first["new_ns"], 3_600_000, delta=1)
        self.assertAlmostEqual(run["model"]["coverage"], 0.92, places=2)

    def test_a_gate_fails_on_the_model_and_every_report_blames_the_operator(self):
        files = ["a.md", "a.html", "a.txt", "a.xml", "a.csv", "a.yaml"]
        options = [*SLOWER, *(f"--output={name}" for name in files)]
        self.check_blame(self.report("gate", *self.builds, *options, codes=(1,)))
        for name in files:
            text = (self.folder / name).read_text()
            self.assertIn("aten.sinh", text, name)
            if name in files[:3]:
                self.assertIn("The model is 50.0% slower", text, name)

    def test_a_tiny_call_and_a_call_of_one_side_fail_no_gate(self):
        run = self.report("gate", *self.builds, "--new-env=VIEW_NS=200", "--new-env=CLONES=1")
        self.assertEqual(run["findings"], [])

    def test_shards_and_a_resumed_run_give_the_same_answer(self):
        compare = ["compare", *self.builds, *SLOWER]
        for shard in (1, 2):
            self.report(*compare, f"--shard={shard}/2", f"--db={shard}.db")
        self.check_blame(self.report("merge", "1.db", "2.db"))
        self.assertEqual(self.report(*compare, "--budget=1ms")["rows"][0]["rounds"], 1)
        self.check_blame(self.report(*compare, "--resume=latest", "--budget=1m"))

    def test_a_night_finds_the_model_slower_once(self):
        night = ["nightly", "main", *self.builds]
        self.report(*night, "--rev=a", "--date=2026-01-01")
        run = self.report(*night, *SLOWER, "--rev=b", "--date=2026-01-02", codes=(1,))
        slower = {each["case"] for each in run["findings"] if each["kind"] == "slower"}
        self.assertEqual(slower, {"model:name=net", "aten.sinh:self=8x1536"})
        self.assertLess(run["rows"][0]["rounds"], 40)
        self.report(*night, *SLOWER, "--rev=c", "--date=2026-01-03")


if __name__ == "__main__":
    main()
