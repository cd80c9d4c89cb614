"""Runs every opdiff command that the README and docs/ show, and checks what it prints.

A scripted worker stands in for each library, and small cases for each choice of rows. The choice
itself is checked by `list cases`. Where a page shows a command's output, numbers and names cannot
be compared, so the headings and the wording are.
"""

import functools
import re
import shutil

from sandbox import OPDIFF, SCRIPTED, SOURCE, Sandbox, main

SEEDS = SOURCE / "tests/fuzz/seeds"
# The last group is the output that follows a "$" command, up to the next one or the block's end.
COMMAND = re.compile(
    r"^(?:    |(?P<prompt>\$ ))(?:build/bin/)?opdiff (.*)\n(?(prompt)((?:(?!```|\$ ).*\n)*))",
    re.MULTILINE,
)
LIBRARY = re.compile(
    r" (onednn|openblas|mxnet|torch|paddle|tensorflow|cuda|worker|python|onnxruntime|gbench)"
    r"([@:]\S+)?(?= |$)"
)
ROWS = re.compile(r" --(suite|case|filter|set) \S+")
WORKLOAD = re.compile(r" --(model|script|with) \S+")
MODEL_WORKER = f"worker:{SOURCE}/tests/workers/model_worker.py"
CASE = "dot:lhs=4x4,rhs=4x4"
DECIDING = ("gate", "nightly", "bisect")
MEASURING = (*DECIDING, "compare", "measure", "train", "selftest", "hunt")
# This suite brings out the sections for a model, a sweep and a result that is one number.
EVERY_SECTION = """
- {op: dot, lhs: 4x4, rhs: 4x4, calls: 2}
- {title: X times its transpose, with: {n: {each: [2, 3, 4]}}, op: gram, data: [$n, $n]}
- {op: sum, data: 40, init: arange, pass: forward}
"""
TABLE = r"base +new +speed +interval[\s\S]*\n +(for|back)ward +[\d.]+ \w+ +[\d.]+ "
# Each verb must print this much, whether or not a page shows its output.
PRINTS = {
    "bisect": r'culprit: mylib@\w+ "200000"',
    "cache": r"\d [kMG]?B|removed|empty",
    "check": r"\d+ ok",
    "compare": TABLE,
    "doctor": r"Timing\n[! ] load",
    "explain": r"is \S+ slower[\s\S]*How far it reaches",
    "gate": TABLE + r"[\s\S]*\ngate: .*\(exit 1\)",
    "history": r"\d change|No change",
    "hunt": r"1 cause in \d+ cases?: 1 slower",
    "import": TABLE + r"|\d rows? for \d+ calls?",
    "measure": r"\n +forward +\d00.0 us",
    "merge": "merged from 2 shards",
    "nightly": r"\nnightly main at .*\(exit \d\)",
    "prune": r"\d runs?|No run is old enough",
    "repro": "rerun.sh",
    "report": TABLE,
    "selftest": "false alarms: in 0 of",
    "train": "step +base loss +new loss",
}
# These parts of a line vary: a processor's name, a quotation, two names around an arrow, a pass,
# and any word that holds a digit or is a case, a build, a kernel or a unit of rate.
VARYING = re.compile(
    r'[^,:]*(?=, \d+ (?:thread|CPU))|".*"|\S+ -> \S+|(?:for|back)ward|\S*(?:[\d=@_/]|\w:\w)\S*'
)


def phrases_of(line):
    """Gives the runs of fixed words in a line of output."""
    runs = re.split(r"  +|[^a-z' ]", VARYING.sub("|", line).lower())
    return [run.split() for run in runs if run.strip()]


def words_of(text):
    return [word for line in text.splitlines() for phrase in phrases_of(line) for word in phrase]


def is_heading(line):
    is_title = re.fullmatch(r"[A-Z][A-Za-z]*( [A-Za-z]+)*", line)
    return is_title or (len(re.split("  +", line.strip())) > 2 and not re.search(r"\d", line))


@functools.cache
def program_wording():
    """Gives the words of the program's string literals, and a "|" wherever text is put together."""
    files = [
        file
        for top in ("harness", "operators", "reports", "tools/opdiff")
        for file in (SOURCE / top).rglob("*.?pp")
    ]
    source = "".join(file.read_text() for file in files)
    text = "|".join(re.findall(r'"((?:[^"\\\n]|\\.)*)"', source))
    return " ".join(re.findall(r"[a-z']+|\|", re.sub(r"\\n|{.*?}", "|", text).lower()))


def stale_lines(shown, printed):
    """Gives the shown lines that the program would not print.

    Headings must be printed, in order. Other lines depend on the measurements, so a word that this
    run did not print may instead stand beside the same neighbour in one of the program's messages.
    """
    printed_lines = map(words_of, printed.splitlines())
    printed_words = set(words_of(printed))

    def is_known(phrase, index):
        before, word, after = ["|", *phrase, "|"][index : index + 3]
        contexts = [f"{before} {word}", f"{word} {after}", f"| {word} |"]
        return word in printed_words or any(f" {each} " in program_wording() for each in contexts)

    return [
        line
        for line in shown.splitlines()
        if (is_heading(line) and words_of(line) not in printed_lines)
        or not all(is_known(each, index) for each in phrases_of(line) for index in range(len(each)))
    ]


class Docs(Sandbox):
    def setUp(self):
        super().setUp()
        self.env = {"OPDIFF_CACHE": str(self.folder / "cache"), "SCRIPT_NS": "100000"}
        self.env |= {
            f"GIT_{who}_{what}": "test"
            for who in ("AUTHOR", "COMMITTER")
            for what in ("NAME", "EMAIL")
        }
        (self.folder / "opdiff.yaml").write_text(
            "builds: {mylib: {repository: ., command: 'true', produces: 'worker:bench'}}"
        )
        (self.folder / "small.yaml").write_text(
            f"- {CASE}\n- {{op: sin, data: {{from: 1, to: 4}}}}"
        )
        (self.folder / "sections.yaml").write_text(EVERY_SECTION)
        self.listed = set()
        (self.folder / "net.yaml").write_text("layers: [FullyConnected:num_hidden=10]")
        batch = (SOURCE / "docs/benchdnn.md").read_text().split("```")[1]
        (self.folder / "layers").write_text(batch)
        (self.folder / "operators").symlink_to(SOURCE / "operators")
        for name, seed in {
            "verbose.log": "log/model.log",
            "times.csv": "series/times.csv",
            "before.json": "results/gbench.json",
            "after.json": "results/gbench.json",
            "table.txt": "results/table.tsv",
        }.items():
            shutil.copy(SEEDS / seed, self.folder / name)
        self.shell("git init -q -b main")
        for call_ns, then in (
            (100_000, "git tag v1.2 && git checkout -q -b work"),
            (200_000, "true"),
        ):
            (self.folder / "bench").write_text(
                f"#!/bin/sh\nSCRIPT_NS={call_ns} exec '{SCRIPTED}'\n"
            )
            self.shell(f"chmod +x bench && git add bench && git commit -qm {call_ns} && {then}")

    def shell(self, line, codes=(0,)):
        return self.run_here("bash", "-c", line, codes=codes, env=self.env)

    def run_shown(self, shown, suite="small.yaml"):
        verb = shown.split()[0]
        line = re.sub(r" +#.*", "", shown)
        if verb == "compare" and " --model " in line:
            outputs = "".join(re.findall(r" -o \S+", line))
            line = f"compare {MODEL_WORKER} {MODEL_WORKER} --new-env SINH_NS=600000{outputs}"
            return self.shell(f"'{OPDIFF}' {line}").stdout
        line = WORKLOAD.sub("", line)
        if verb in (*MEASURING, "check"):
            rows = "".join(match[0] for match in ROWS.finditer(line))
            is_own = "example/suite.yaml" in rows or "--script" in shown
            if not is_own and rows not in self.listed:
                self.listed.add(rows)
                self.shell(f"'{OPDIFF}' list cases{rows}")
            line = re.sub(r" --(data|(new-)?device) \S+", "", ROWS.sub("", line))
            line = LIBRARY.sub(" mylib@v1.2", line, count=1)
            line = LIBRARY.sub(" mylib@HEAD", line)
            other_rows = f" --case {CASE}" if verb in (*DECIDING, "hunt") else f" --suite {suite}"
            line += " --network net.yaml --steps 20" if verb == "train" else other_rows
        if verb in MEASURING:
            budget = "1m" if verb in DECIDING else "3s" if verb == "hunt" else "1ms"
            line = re.sub(r" --budget \S+", "", line).replace("--hunt 10m", "--hunt 1s")
            line += f" --timing kernel --threads 1 --budget {budget}"
        if verb == "explain":
            self.run_shown("gate onednn onednn")
            line = re.sub(r"^explain \S+ \S+", f"explain latest {CASE} --budget 1s", line)
        if verb == "repro":
            self.run_shown("compare onednn onednn")
            line = f"repro latest {CASE}"
        if line.startswith("import table.txt"):
            line = line.replace("10-49", "2-3")
        codes = {"gate": (1,), "nightly": (0, 1)}.get(verb, (0,))
        return self.shell(f"'{OPDIFF}' {line}", codes=codes).stdout

    def start_series(self):
        """Leaves one good night in the database, so that the next one has news."""
        for file in self.folder.glob("opdiff.db*"):
            file.unlink()
        self.run_shown("nightly main mylib@v1.2 mylib@v1.2")

    def test_every_command_prints_what_its_page_says(self):
        commands = outputs = 0
        for page in [SOURCE / "README.md", *sorted(SOURCE.glob("docs/*.md"))]:
            if any(each[1].startswith("nightly") for each in COMMAND.findall(page.read_text())):
                self.start_series()
            for _, command, output in COMMAND.findall(page.read_text()):
                with self.subTest(page=page.name, command=command):
                    verb = command.split()[0]
                    has_sections = output and verb == "compare"
                    printed = self.run_shown(
                        command, "sections.yaml" if has_sections else "small.yaml"
                    )
                    self.assertRegex(printed, PRINTS[verb])
                    self.assertEqual(stale_lines(output, printed), [], printed)
                commands += 1
                outputs += bool(output)
        self.assertGreater(commands, 50)
        self.assertGreater(outputs, 4)

    def test_stale_output_is_found(self):
        printed = "Time\nstep  base  new\n0  1.0  2.0\n"
        self.assertEqual(stale_lines("Time\nstep  base  new\n...\n7  3.5  4.5\n", printed), [])
        for shown in ("Training", "step  new  base", "step  base  new\nTime", "2 rows dawdled"):
            self.assertEqual(stale_lines(shown, printed), shown.splitlines()[-1:])

    def test_every_link_leads_somewhere(self):
        for page in [SOURCE / "README.md", *SOURCE.glob("docs/*.md")]:
            for file, anchor in re.findall(
                r"\w`?\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()
            ):
                with self.subTest(page=page.name, link=f"{file}#{anchor}"):
                    target = page.parent / file if file else page
                    self.assertTrue(target.exists())
                    titles = (
                        re.findall(r"^#+ (.*)", target.read_text(), re.MULTILINE)
                        if anchor
                        else [""]
                    )
                    self.assertIn(
                        anchor,
                        [
                            re.sub(r"[^\w -]", "", title.lower()).replace(" ", "-")
                            for title in titles
                        ],
                    )


if __name__ == "__main__":
    main()
