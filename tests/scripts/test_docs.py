"""Runs every opdiff command that the README and docs/ show.

A scripted worker stands in for each library, and small cases for each choice of rows. The choice
itself is checked by `list cases`.
"""

import re
import shutil
import unittest

from sandbox import OPDIFF, SCRIPTED, SOURCE, Sandbox

SEEDS = SOURCE / "tests/fuzz/seeds"
COMMAND = re.compile(r"^(?:    |\$ )(?:build/bin/)?opdiff (.*)$", re.MULTILINE)
LIBRARY = re.compile(
    r" (onednn|openblas|mxnet|torch|paddle|tensorflow|cuda|worker)([@:]\S+)?(?= |$)"
)
ROWS = re.compile(r" --(suite|case|filter|set) \S+")
CASE = "dot:lhs=4x4,rhs=4x4"
MEASURING = ("compare", "gate", "nightly", "measure", "bisect", "train", "selftest")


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
        (self.folder / "net.yaml").write_text("layers: [FullyConnected:num_hidden=10]")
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

    def run_shown(self, shown):
        verb = shown.split()[0]
        line = re.sub(r" +#.*", "", shown)
        if verb in (*MEASURING, "check"):
            rows = "".join(match[0] for match in ROWS.finditer(line))
            if "example/suite.yaml" not in rows:
                self.shell(f"'{OPDIFF}' list cases{rows}")
            line = re.sub(r" --(data|(new-)?device) \S+", "", ROWS.sub("", line))
            line = LIBRARY.sub(" mylib@v1.2", line, count=1 if verb == "bisect" else 0)
            line = LIBRARY.sub(" mylib@HEAD", line)
            line += {"train": " --network net.yaml", "bisect": f" --case {CASE}"}.get(
                verb, " --suite small.yaml"
            )
        if verb in MEASURING:
            line += " --timing kernel --threads 1" + ("" if verb == "bisect" else " --budget 1ms")
        if verb == "repro":
            self.run_shown("compare onednn onednn")
            line = f"repro latest {CASE}"
        if line.startswith("import table.txt"):
            line = line.replace("10-49", "2-3")
        self.shell(f"'{OPDIFF}' {line}", codes=(0, 1, 4) if verb in ("gate", "nightly") else (0,))

    def test_every_command_runs(self):
        count = 0
        for page in [SOURCE / "README.md", *sorted(SOURCE.glob("docs/*.md"))]:
            for shown in COMMAND.findall(page.read_text()):
                with self.subTest(page=page.name, command=shown):
                    self.run_shown(shown)
                count += 1
        self.assertGreater(count, 50)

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
    unittest.main()
