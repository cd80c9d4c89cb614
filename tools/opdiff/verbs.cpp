#include "tools/opdiff/verbs.hpp"

namespace opdiff {

const std::vector<Verb>& verbs() {
  using enum OptionGroup;
  static const std::vector<Verb> all = {
      {"compare",
       "Time two builds and print which operators got slower, faster or wrong",
       {"BASE", "NEW"},
       {selection, build, threads, sides, measuring, inject, database, output, details},
       "opdiff compare onednn onednn@3.13.4 --suite quick",
       run_compare},
      {"check",
       "Check one build's results against the reference, without timing",
       {"BUILD"},
       {selection, build, threads, database, output, details},
       "opdiff check onednn@3.13.4",
       run_check},
      {"report",
       "Print a stored run again; the latest by default",
       {"[RUN]"},
       {database, output, details},
       "opdiff report 12 -o table.md -o table.csv",
       run_report},
      {"list",
       "Show what there is",
       {"ops|suites|cases|backends|runs"},
       {selection, database},
       "opdiff list cases --suite quick",
       run_list},
      {"selftest",
       "Measure false alarms and sensitivity on this machine, by comparing a build with itself",
       {"BUILD"},
       {selection, build, threads, measuring, output},
       "opdiff selftest onednn --budget 5m",
       run_selftest},
      {"doctor",
       "Show what disturbs timing here and what each backend lacks, with remedies",
       {},
       {threads},
       "opdiff doctor",
       run_doctor},
  };
  return all;
}

}  // namespace opdiff
