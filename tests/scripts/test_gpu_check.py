"""Each step of tools/gpu-check can pass and can fail. opdiff's answers are made up here."""

import json
import os
import sys
import tarfile
import time
from unittest import mock

from sandbox import SOURCE, Sandbox, main

sys.path.insert(0, str(SOURCE / "tools/gpu"))
import check
import steps
from runner import Runner


def rows(*verdicts, ratio=1.0, kernel="sm90_gemm"):
    row = {"case": "c", "pass": "forward", "ratio": ratio, "new_ns": 1e6, "new_kernel": kernel}
    return {"rows": [row | {"verdict": verdict} for verdict in verdicts]}


def model(op="aten.addmm", coverage=0.95, ratio=4):
    return rows("slower", ratio=ratio) | {"model": {"blame": [{"op": op}], "coverage": coverage}}


def blames(name):
    return {"functions": [{"name": name, "base_ns": 1, "new_ns": 5}]}


ONE_REFUSAL = rows("ok", "ok", "ok", "unsupported", "unsupported")
ONE_REFUSAL["rows"][-1]["reason"] = "the cuda backend has no c"
BAD_CHECKS = [rows(), rows("ok", "unsupported"), rows(*["ok"] * 9, "wrong"), rows("ok", "unsure")]
# By step, a report with which it passes, and some with which it fails.
ANSWERS = {
    "accuracy": (ONE_REFUSAL, BAD_CHECKS),
    "gpu_suite": (ONE_REFUSAL, BAD_CHECKS),
    "same_build": (rows("same", "unsure"), [rows("unsure"), rows("same", "same", "faster")]),
    "real_change": (rows("slower", ratio=6), [rows("unsure", ratio=6), rows("slower", ratio=1.1)]),
    "beside_torch": (rows("same"), [rows("slower", ratio=2), rows("unsure", ratio=None)]),
    "aten": (rows("unsure", ratio=6), [rows("same"), rows("slower", ratio=6, kernel="aten.mm")]),
    "explain": (blames("sm90_gemm"), [blames("the GPU is idle"), {"functions": []}]),
    "script": (rows("unsure", ratio=6), [rows("same"), rows("failed", ratio=None)]),
    "model": (model(), [model(op="aten.gelu"), model(coverage=0.1), model(ratio=1)]),
    "hunt": ({"tried": 9, "causes": []}, [{"tried": 0, "causes": []}, {"tried": 9, "causes": [1]}]),
}


class GpuCheck(Sandbox):
    def runner(self, report, before=""):
        fake = self.folder / "opdiff"
        answer = f"""for word; do last=$word; done; echo '{json.dumps(report)}' >"${{last#*=}}\""""
        fake.write_text(f"#!/bin/sh\n{before}\n{answer}\n")
        fake.chmod(0o755)
        logs = self.folder / "logs"
        logs.mkdir(exist_ok=True)
        return Runner([str(fake)], "cuda", logs, self.folder, deadline_s=time.monotonic() + 60)

    def outcome(self, name, report, before=""):
        with mock.patch("importlib.util.find_spec", return_value=True):
            return check.outcome_of(getattr(steps, name), self.runner(report, before))[0]

    def test_each_step_can_pass_and_fail(self):
        self.assertEqual({*ANSWERS, "sanitizer"}, {step.__name__ for step, _ in steps.STEPS})
        for name, (good, bad) in ANSWERS.items():
            self.assertEqual(self.outcome(name, good), "passed", name)
            for report in bad:
                self.assertEqual(self.outcome(name, report), "FAILED", (name, report))

    def test_the_sanitizer_must_have_run_and_may_refuse_the_device(self):
        for name in ("compute-sanitizer", "workers/cuda-1/worker"):
            (self.folder / name).parent.mkdir(parents=True, exist_ok=True)
            (self.folder / name).touch(0o755)
        self.enterContext(mock.patch.dict(os.environ, PATH=f"{self.folder}:{os.environ['PATH']}"))
        header = "========= COMPUTE-SANITIZER\n"
        for log, before, outcome in [
            ("", "", "FAILED"),
            (header, "", "passed"),
            (header + "========= Invalid __global__ write\n", "", "FAILED"),
            (
                header + "========= Error: Device not supported.\n",
                "rm logs/*.json; exit 2",
                "skipped",
            ),
        ]:
            write = f"cd {self.folder}; printf '{log}' >logs/sanitizer-1.txt; {before}"
            self.assertEqual(self.outcome("sanitizer", ONE_REFUSAL, write), outcome, log)

    def test_it_ends_in_time_goes_on_after_a_failure_and_leaves_its_logs(self):
        self.assertLessEqual(sum(seconds for _, seconds in steps.STEPS), 470)
        runner = self.runner(ONE_REFUSAL, 'case "$*" in *default*) exec sleep 99;; esac')
        with mock.patch.object(check, "STEPS", [(steps.accuracy, 4), (steps.gpu_suite, 60)]):
            self.assertFalse(check.run_steps(runner, ["accuracy", "gpu_suite"], self.folder))
        summary = (self.folder / "summary.txt").read_text()
        self.assertRegex(summary, "^FAILED +accuracy .*ran out of time.*\npassed +gpu_suite")
        with tarfile.open(self.folder / "gpu-check.tar.gz") as archive:
            self.assertIn("gpu-check/gpu_suite-check.json", archive.getnames())


if __name__ == "__main__":
    main()
