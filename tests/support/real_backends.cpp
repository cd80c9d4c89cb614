#include "tests/support/real_backends.hpp"

#include <algorithm>
#include <cstdlib>
#include <set>

#include "harness/builds/backends.hpp"
#include "harness/suites/rows.hpp"
#include "tests/support/checks.hpp"
#include "tests/support/random_cases.hpp"

namespace opdiff {

bool can_have_release(const std::string& name, const std::string& version) {
  if (is_installed(name, version)) return true;
  const char* listed = std::getenv("OPDIFF_TEST_INSTALL");
  const Words wanted = split(listed == nullptr ? "" : listed, ' ');
  if (std::count(wanted.begin(), wanted.end(), name) +
          std::count(wanted.begin(), wanted.end(), name + "@" + version) +
          std::count(wanted.begin(), wanted.end(), "all") >
      0)
    return true;
  if (name == "onednn" && diagnose_installer(Installer::conda).remedy.empty()) return true;
  report_skip(name + " " + version + " is not installed; 'tools/test --all' installs it");
  return false;
}

void check_random_cases(const Words& build_and_options, const std::string& backend,
                        const Words& known_wrong) {
  const Scratch scratch;
  const Path suite = scratch.write("random.yaml", suite_text(random_cases(45, 19, 8)));
  const Comparison comparison =
      scratch.stored_run(Words{"check", "--suite", suite} + build_and_options);
  REQUIRE(comparison.rows.size() >= 1575);
  const Params support(supported_operators(backend));
  std::set<std::pair<std::string, Pass>> have_run;
  for (const RowResult& row : comparison.rows) {
    const SideResult& side = row.sides[kBase];
    INFO((row.case_text + " " + name_of(row.pass) + ": " + side.reason));
    if (std::count(known_wrong.begin(), known_wrong.end(),
                   row.case_text + " " + name_of(row.pass)) > 0) {
      CHECK(side.status == Status::wrong);
    } else if (!support.has(row.op)) {
      CHECK(side.status == Status::unsupported);
    } else if (side.status == Status::unsupported) {
      CHECK_FALSE(support.text(row.op).empty());
    } else {
      CHECK(side.status == Status::ok);
      CHECK_FALSE(side.kernel.empty());
      have_run.emplace(row.op, row.pass);
    }
  }
  for (const RowResult& row : comparison.rows) {
    if (!support.has(row.op) || (row.pass == Pass::backward && support.is(row.op, "forward only")))
      continue;
    INFO((row.op + " " + name_of(row.pass)));
    CHECK(have_run.contains({row.op, row.pass}));
  }
}

void check_random_axes(const Words& build_and_options, const Words& must_run,
                       const Words& library_faults) {
  const Scratch scratch;
  const Path suite = scratch.write("random.yaml", suite_text(random_cases(20, 19, 9, true)));
  std::set<std::string> have_run;
  for (const RowResult& row :
       scratch.stored_run(Words{"check", "--suite", suite} + build_and_options).rows) {
    const SideResult& side = row.sides[kBase];
    INFO((row.case_text + " " + name_of(row.pass) + ": " + side.reason));
    const bool is_known =
        std::any_of(library_faults.begin(), library_faults.end(),
                    [&](const auto& glob) { return case_matches(glob, row.case_text); });
    CHECK((side.status == Status::ok || side.status == Status::unsupported ||
           (side.status == Status::wrong && is_known)));
    for (const std::string& param : split(row.case_text, ',')) {
      if (side.status == Status::ok) have_run.insert(param.substr(param.find('=') + 1));
    }
  }
  for (const std::string& value : must_run + Words{"inference", "uniform", "subnormal"}) {
    CAPTURE(value);
    CHECK(have_run.contains(value));
  }
}

}  // namespace opdiff
