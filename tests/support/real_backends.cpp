#include "tests/support/real_backends.hpp"

#include <algorithm>
#include <cstdlib>
#include <set>

#include "harness/builds/backends.hpp"
#include "harness/suites/rows.hpp"
#include "tests/support/checks.hpp"
#include "tests/support/random_cases.hpp"

namespace opdiff {

bool explains(const LibraryFault& fault, const RowResult& row) {
  const SideResult& side = row.sides[kBase];
  if (side.status == Status::unsupported || !case_matches(fault.cases, row.case_text)) return false;
  if (fault.data_rank > 0)
    return case_of(row.case_text).params.shape("data").size() == fault.data_rank;
  return side.status == Status::wrong && side.error && *side.error <= fault.largest_error &&
         side.reason.starts_with(fault.reason_start);
}

const std::vector<LibraryFault>& onednn_faults() {
  static const std::vector<LibraryFault> faults = {{"RMSNorm:*", 10, "grad_data"},
                                                   {"GroupNorm:*", 0, "", 2}};
  return faults;
}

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

namespace {

// Excuses holds each row to the known refusals and faults, and notes which of them occur.
class Excuses {
 public:
  explicit Excuses(const KnownBehaviour& known) : faults_(known.faults) {
    for (const Refusal& refusal : known.refusals) {
      const std::size_t colon = refusal.cases.find(':');
      for (const std::string& op : split(refusal.cases.substr(0, colon), '|'))
        refusals_.push_back(
            {op + refusal.cases.substr(colon), refusal.reason, refusal.depends_on_cpu});
    }
  }

  bool cover(const RowResult& row) {
    const SideResult& side = row.sides[kBase];
    const std::size_t before = used_.size();
    for (const Refusal& refusal : refusals_) {
      if (side.status == Status::unsupported && case_matches(refusal.cases, row.case_text) &&
          contains(side.reason, refusal.reason))
        used_.insert(&refusal);
    }
    for (const LibraryFault& fault : faults_) {
      if (explains(fault, row)) used_.insert(&fault);
    }
    return used_.size() > before;
  }

  void check_all_used() const {
    for (const Refusal& refusal : refusals_) {
      CHECK_MESSAGE((refusal.depends_on_cpu || used_.contains(&refusal)),
                    ("no " + refusal.cases + " was refused with: " + refusal.reason));
    }
    for (const LibraryFault& fault : faults_)
      CHECK_MESSAGE(used_.contains(&fault), ("no " + fault.cases + " was wrong"));
  }

 private:
  std::vector<Refusal> refusals_;
  std::vector<LibraryFault> faults_;
  std::multiset<const void*> used_;
};

}  // namespace

void check_random_cases(const Words& build_and_options, const std::string& backend,
                        const KnownBehaviour& known) {
  std::vector<Case> cases = random_cases(45, 19, 8);
  std::set<std::string> plain;
  for (const Case& each : cases) plain.insert(each.text);
  if (!known.axis_values.empty()) {
    for (const Case& each : random_cases(20, 19, 9, true)) cases.push_back(each);
  }
  for (const std::string& text : known.more_cases) cases.push_back(case_of(text));
  const Scratch scratch;
  const Path suite = scratch.write("random.yaml", suite_text(cases));
  const Comparison comparison =
      scratch.stored_run(Words{"check", "--suite", suite} + build_and_options);
  REQUIRE(comparison.rows.size() >= 1575);

  const Params support(supported_operators(backend));
  Excuses excuses(known);
  std::set<std::string> must_run(known.axis_values.begin(), known.axis_values.end());
  if (!must_run.empty()) must_run.insert({"inference", "uniform", "subnormal"});
  std::set<std::string> have_run;
  for (const RowResult& row : comparison.rows) {
    const SideResult& side = row.sides[kBase];
    INFO((row.case_text + " " + name_of(row.pass) + ": " + side.reason));
    if (!support.has(row.op) || std::ranges::count(known.missing_operators, row.op) > 0 ||
        (row.pass == Pass::backward && support.is(row.op, "forward only"))) {
      CHECK(side.status == Status::unsupported);
      CHECK_CONTAINS(side.reason, " has no ");
      continue;
    }
    const std::string op_and_pass = row.op + " " + name_of(row.pass);
    const bool is_plain = plain.contains(row.case_text);
    must_run.insert(op_and_pass);
    if (side.status != Status::ok) {
      CHECK(excuses.cover(row));
      if (is_plain && side.status == Status::unsupported) CHECK_FALSE(support.text(row.op).empty());
      if (side.status == Status::wrong) have_run.insert(op_and_pass);
      continue;
    }
    CHECK_FALSE(side.kernel.empty());
    if (is_plain) have_run.insert(op_and_pass);
    for (const std::string& param : split(row.case_text, ','))
      have_run.insert(param.substr(param.find('=') + 1));
  }
  for (const std::string& wanted : must_run) CHECK_MESSAGE(have_run.contains(wanted), wanted);
  excuses.check_all_used();
}

}  // namespace opdiff
