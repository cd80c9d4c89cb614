// The verbs whose exit code says whether anything regressed: gate, nightly, and the merge of their
// shards.

#include "harness/gate/gate.hpp"
#include "harness/history/nightly.hpp"
#include "harness/hunt/hunt.hpp"
#include "harness/model/dates.hpp"
#include "harness/system/log.hpp"
#include "operators/core/text.hpp"
#include "tools/opdiff/inputs.hpp"
#include "tools/opdiff/output.hpp"
#include "tools/opdiff/run_flags.hpp"

namespace opdiff {
namespace {

struct GateArguments {
  RunFlags given;
  bool is_strict = false;
  OutputFlags output;

  Flags flags() {
    return given.comparing_flags() + given.builds.merge_base_flag() +
           Flags{strict_flag(is_strict)} + output.flags();
  }

  int run(const Texts& operands) const {
    const Delivery delivery(kGate, output, run_inputs(given, operands));
    return delivery.finish(delivery.without_stale_reports([&] {
      return run_gate(spec_of(RunKind::gate, {operands[0], operands[1]}, given), is_strict,
                      output.database);
    }));
  }
};

constexpr std::size_t kLongestName = 200;

std::string checked_name(const std::string& what, const std::string& text) {
  if (!trim(text).empty() && text.size() <= kLongestName) return std::string(trim(text));
  throw InputError(what + " must have from 1 to 200 characters; is a variable unset?");
}

std::string revision_of(const MaybeText& typed, const BuildSpec& spec) {
  if (typed) return checked_name("--rev", *typed);
  if (spec.git) return short_hash(spec.git->commit.hash);
  if (!spec.version.empty()) return spec.version;
  throw InputError(
      "nightly needs --rev, to say what tonight's build is: a commit, a tag or a date");
}

struct NightlyArguments {
  MaybeText revision, date, hunt_time;
  bool anchor_was_moved = false;
  bool is_strict = false;
  RunFlags given;
  OutputFlags output;

  Flags flags() {
    return Flags{{"--rev", "REVISION", &revision,
                  "What reports call NEW (its commit or release, if it has one)"},
                 {"--date", "DATE", &date,
                  "The night's place in the series, such as 2026-03-01 (now)"},
                 {"--anchor-moved", "", &anchor_was_moved,
                  "The anchor's files were replaced on purpose"},
                 {"--hunt", "TIME", &hunt_time,
                  "Spend this part of the budget on a hunt with a new seed"},
                 strict_flag(is_strict)} +
           given.comparing_flags() + output.flags();
  }

  int run(const Texts& operands) const {
    const Delivery delivery(kNightly, output, run_inputs(given, {operands[1], operands[2]}));
    const auto job = [&] {
      RunSpec spec = spec_of(RunKind::nightly, {operands[1], operands[2]}, given);
      const Night night{.series = checked_name("SERIES", operands[0]),
                        .revision = revision_of(revision, spec.builds[kNew]),
                        .date = parse_option("--date", date, parse_date).value_or(utc_now()),
                        .anchor_was_moved = anchor_was_moved};
      if (night.date > utc_now(-kDaySeconds))
        log_warning("--date is in the future, so this night will stand after those to come");
      Texts notices;
      if (const auto hunt_ns = parse_option("--hunt", hunt_time, parse_duration_ns))
        notices =
            hunt_beside_night(spec, *hunt_ns, night.revision + " " + night.date, output.database);
      return run_night(spec, night, is_strict, output.database, notices);
    };
    return delivery.finish(delivery.without_stale_reports(job), true);
  }
};

struct MergeArguments {
  bool is_strict = false;
  MaybeText config;
  OutputFlags output;

  Flags flags() { return Flags{strict_flag(is_strict), config_flag(config)} + output.flags(); }

  int run(const Texts& operands) const {
    const Delivery delivery(kMerge, output, merge_inputs(operands, config));
    const auto job = [&] {
      return merge_and_conclude({operands.begin(), operands.end()}, load_config(config), is_strict,
                                output.database);
    };
    return delivery.finish(delivery.without_stale_reports(job), true);
  }
};

}  // namespace

const Verb kGate = {
    "gate",
    "The same for a pull request: exit 1 if a row is slower, 3 if broken, 4 if unsure",
    {"BASE", "NEW"},
    "opdiff gate mylib@main mylib@HEAD --merge-base -o comment.md -o junit.xml",
    invocation<GateArguments>,
    true};

const Verb kNightly = {
    "nightly",
    "Add a night to a series, measured against a pinned anchor, and report what is new",
    {"SERIES", "ANCHOR", "NEW"},
    "opdiff nightly main onednn@3.12 onednn:build --rev 3f2a1c -o nightly.html",
    invocation<NightlyArguments>,
    true};

const Verb kMerge = {"merge",
                     "Join the databases of a run's shards into one run",
                     {"DATABASE..."},
                     "opdiff merge shard-*.db -o report.html",
                     invocation<MergeArguments>};

}  // namespace opdiff
