"""Scripts of any Python library, in the user's environment and in ones made from wheels."""

import json
import sys
import zipfile

from sandbox import OPDIFF, Sandbox, main

PYTHON = f"python:{sys.executable}"
SPINNER = """import time
def spin(seconds):
    end = time.perf_counter() + seconds
    while time.perf_counter() < end:
        pass
"""
ROWS = (
    SPINNER
    + """import os, random
NEW = "NEW" in os.environ
def bench_sum():
    return lambda: spin(3e-3 if NEW else 1e-3)
def bench_value():
    return lambda: {"y": [1.0, 2.5 if NEW else 2.0]}
def bench_seeded():
    x = [random.random() for _ in range(9)]
    return lambda: x
def bench_random():
    return random.random
def bench_unseeded():
    x = random.SystemRandom().random()
    return lambda: x
def bench_raises():
    return lambda: 1 / (not NEW)
def bench_exits():
    return lambda: NEW and exit(3)
def bench_crashes():
    return lambda: NEW and os.abort()
def bench_hangs():
    return lambda: NEW and time.sleep(60)
def bench_nothing():
    pass
def bench_prints():
    return lambda: print("hello")
"""
)
ASV = """from .common import Base
class Sizes(Base):
    params = [[1, 2], [int, "a,b"]]
    param_names = ["n", "kind"]
    def setup(self, n, kind):
        if n == 2 and kind is int:
            raise NotImplementedError
        self.x = list(range(n))
    def time_copy(self, n, kind):
        self.x.copy()
class Once:
    number = 1
    def setup(self):
        self.x = [1]
    def time_pop(self):
        self.x.pop()
"""


class Scripts(Sandbox):
    def setUp(self):
        super().setUp()
        self.env = {"OPDIFF_CACHE": str(self.folder / "cache")}

    def opdiff(self, *words, codes=(0,)):
        return self.run_here(OPDIFF, *words, codes=codes, env=self.env)

    def report(self, *words, codes=(0,)):
        return json.loads(self.opdiff(*words, "--format=json", codes=codes).stdout)

    def script(self, text, name="bench.py"):
        (self.folder / name).parent.mkdir(exist_ok=True)
        (self.folder / name).write_bytes(text.encode())
        return ["--script", name]

    def test_each_fault_costs_only_its_row_and_names_the_line(self):
        options = [*self.script("\ufeff" + ROWS.replace("\n", "\r\n")), "--new-env=NEW=1"]
        run = self.report("compare", PYTHON, PYTHON, *options, "--timeout=400ms", "--budget=1ms")
        rows = {row["op"]: row for row in run["rows"]}
        for op, (status, reason) in {
            "sum": ("ok", None),
            "value": ("wrong", "result.y has 2.5 in place of 2"),
            "seeded": ("ok", None),
            "random": ("ok", None),
            "unseeded": ("ok", None),
            "raises": ("failed", "new failed: bench.py:21: `return lambda: 1 / (not NEW)`: Zero"),
            "exits": ("failed", "bench.py:23: `return lambda: NEW and exit(3)`: SystemExit: 3"),
            "crashes": ("failed", "bench.py:25: crashed (Aborted)"),
            "hangs": ("failed", "bench.py:27: hung"),
            "nothing": ("failed", "bench.py:28: bench_nothing returns NoneType, no callable"),
        }.items():
            with self.subTest(op):
                self.assertEqual(rows[op]["new_status"], status)
                self.assertIn(reason or "None", str(rows[op]["reason"]))
        self.assertTrue(rows["seeded"]["agreement"][0]["bit_for_bit"])
        self.assertIn("not compared", str(rows["unseeded"]["notes"]))
        self.assertIn("printed", str(rows["prints"]["notes"]))

    def test_a_file_that_does_not_load_names_the_side_and_the_remedy(self):
        good = self.script("def bench_a():\n    return int\n")
        bad = self.script("import os\nif 'NEW' in os.environ: import cv2\n" + ROWS, "b.py")
        options = [*good, *bad, "--new-env=NEW=1", "--case=a", "--case=sum", "--budget=1ms"]
        first, second = self.report("gate", PYTHON, PYTHON, *options, codes=(3,))["rows"]
        self.assertEqual(first["new_status"], "ok")
        self.assertRegex(second["reason"], "new failed: b.py:2: .*--with opencv-python-headless")
        refusal = self.opdiff("check", PYTHON, *self.script("def bench_a(:\n"), codes=(2,))
        self.assertIn("bench.py:1: SyntaxError", refusal.stderr)

    def test_asv_benchmarks_run_unchanged_and_have_reproducers(self):
        self.script("class Base:\n    pass\n", "benchmarks/common.py")
        rows = self.report("check", PYTHON, *self.script(ASV, "benchmarks/b.py"))["rows"]
        self.assertEqual(
            {row["case"]: row["verdict"] for row in rows},
            {
                "Sizes.time_copy:n=1,kind=int": "ok",
                "Sizes.time_copy:n=1,kind=a_b": "ok",
                "Sizes.time_copy:n=2,kind=int": "unsupported",
                "Sizes.time_copy:n=2,kind=a_b": "ok",
                "Once.time_pop": "ok",
            },
        )
        self.opdiff("repro", "latest", "Sizes.time_copy:n=2,kind=a_b", "-o", "out")
        self.assertIn("us a call", self.run_here(sys.executable, "-B", "out/repro.py").stdout)

    def test_a_plain_file_is_one_row(self):
        text = SPINNER + "if __name__ == '__main__':\n    spin(0.002)\n    raise SystemExit(0)\n"
        (row,) = self.report("measure", PYTHON, *self.script(text), "--budget=1ms")["rows"]
        self.assertEqual(row["case"], "bench.py")
        self.assertGreater(row["base_ns"], 2e6)

    def publish(self, name, version, code="", needs=""):
        (self.folder / "wheels").mkdir(exist_ok=True)
        info = f"{name}-{version}.dist-info"
        with zipfile.ZipFile(self.folder / f"wheels/{name}-{version}-py3-none-any.whl", "w") as z:
            z.writestr(f"{name}.py", code)
            about = f"Metadata-Version: 2.1\nName: {name}\nVersion: {version}\n"
            z.writestr(f"{info}/METADATA", about + (needs and f"Requires-Dist: {needs}\n"))
            z.writestr(
                f"{info}/WHEEL", "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n"
            )
            z.writestr(f"{info}/RECORD", "")
        self.env |= {"PIP_NO_INDEX": "1", "PIP_FIND_LINKS": str(self.folder / "wheels")}

    def test_bisect_walks_a_folder_of_nightly_wheels(self):
        for day, seconds in {1: 1e-3, 2: 1e-3, 3: 4e-3, 10: 4e-3}.items():
            code = f"{SPINNER}def work():\n    spin({seconds})\n"
            self.publish("mylib", f"1.0.dev{day}", code, "helper<2" if day == 10 else "helper")
        self.publish("helper", "1.0")
        self.publish("helper", "2.0")
        script = self.script("import mylib\ndef bench_work():\n    return mylib.work\n")
        ends = ["python@mylib=1.0.dev1", "python@mylib=1.0.dev10"]
        found = self.report("bisect", *ends, *script, "--threshold=50%")
        self.assertEqual(found["culprit"], "python@mylib=1.0.dev3")
        # Left alone, base would have taken helper 2.0.
        shown = self.opdiff("report", "1").stdout
        self.assertIn("packages that differ: mylib 1.0.dev1 -> 1.0.dev10\n", shown)
        self.opdiff("repro", "1", "work", "-o", "out")
        self.assertIn("helper==1.0", (self.folder / "out/base-requirements.txt").read_text())
        refusal = self.opdiff("check", "python@mylib=1.0.dev11", *script, codes=(2,))
        self.assertRegex(refusal.stderr, "no version 1.0.dev11; the nearest are .*dev")

    def test_with_leaves_the_users_environment_as_it_was(self):
        self.publish("helper", "1.0")
        self.run_here(sys.executable, "-m", "venv", "--without-pip", "mine")
        next(self.folder.glob("mine/lib/*/site-packages")).joinpath("own.py").write_text("")
        before = sorted(self.folder.glob("mine/**/*"))
        script = self.script("import helper, own\ndef bench_a():\n    return int\n")
        run = self.report("check", "python:mine", *script, "--with", "helper")
        self.assertEqual(run["rows"][0]["verdict"], "ok")
        self.assertEqual(run["base"]["packages"]["helper"], "1.0")
        self.assertEqual(sorted(self.folder.glob("mine/**/*")), before)

    def test_opdiff_yaml_keeps_its_own_build_named_python(self):
        (self.folder / "opdiff.yaml").write_text("builds: {python: reference}")
        run = self.report("check", "python", "--case", "relu:data=2")
        self.assertEqual(run["base"]["backend"], "reference")


class Notes(Sandbox):
    def check(self, source):
        (self.folder / "bench.py").write_text(source)
        words = ["check", PYTHON, "--script=bench.py", "--format=json"]
        return json.loads(self.run_here(OPDIFF, *words).stdout)

    def test_a_call_that_changes_its_input_gets_a_note(self):
        run = self.check(
            "from array import array\n"
            "def bench_changes():\n    x = array('i', [1, 2])\n    return lambda: x.append(3)\n"
            "def bench_reads():\n    x = array('i', [1, 2])\n    return lambda: sum(x)\n"
        )
        notes = [" ".join(note["text"] for note in row["notes"]) for row in run["rows"]]
        self.assertIn("the call changes x", notes[0])
        self.assertEqual(notes[1], "")

    def test_a_file_that_only_defines_functions_gets_a_warning(self):
        self.assertIn(
            "no bench_ function", self.check("def benchmark():\n    pass\n")["warnings"][0]
        )

    def test_a_reproducer_finds_the_modules_beside_its_script(self):
        (self.folder / "sizes.py").write_text("N = 3\n")
        self.check("from sizes import N\ndef bench_a():\n    return lambda: N\n")
        self.run_here(OPDIFF, "repro", "latest", "a", "-o", "out")
        self.assertIn("us a call", self.run_here(sys.executable, "out/repro.py").stdout)


if __name__ == "__main__":
    main()
