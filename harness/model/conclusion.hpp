#pragma once

// A Conclusion is what the gate or a night makes of a run: an exit code, and a finding for each row
// that regressed or recovered. The exit codes of all verbs are here too.

#include <compare>
#include <optional>
#include <string>
#include <vector>

#include "operators/core/tensor.hpp"

namespace opdiff {

constexpr int kExitDone = 0;
constexpr int kExitSlower = 1;
constexpr int kExitBadInput = 2;  // or nothing could be measured
constexpr int kExitBroken = 3;
constexpr int kExitUnsure = 4;
constexpr int kExitInterrupted = 130;

// What a row is, across runs.
struct RowKey {
  std::string case_text;
  Pass pass = Pass::forward;
  int threads = 1;
  std::string cache_mode;
  std::string timing;

  auto operator<=>(const RowKey&) const = default;  // NOLINT(modernize-use-nullptr): sees a 0
};

// An imported name may have a colon that starts no parameters, as in "copy<std::byte>".
inline std::string operator_of(const RowKey& key) {
  const std::string& text = key.case_text;
  const std::size_t colon = text.find(':');
  const bool has_params = colon < text.find(' ') && colon != text.find("::") &&
                          text.find('=', colon) != std::string::npos;
  return has_params ? text.substr(0, colon) : text;
}

// `broken` is wrong, failed or unsupported in new, and not so in base. `suspect` looks slower, and
// the budget ended before that was proven. `refuted` looked slower against the anchor, but is not
// so against the earlier build itself.
enum class FindingKind { broken, slower, drift, suspect, faster, refuted, added, gone };
inline std::vector<std::string> names_of(FindingKind /*tag*/) {
  return {"broken", "slower", "drift", "suspect", "faster", "refuted", "added", "gone"};
}

constexpr bool is_regression(FindingKind kind) {
  return kind <= FindingKind::drift;
}

constexpr bool may_be_regression(FindingKind kind) {
  return is_regression(kind) || kind == FindingKind::suspect;
}

enum class FindingState { fresh, open, accepted, fixed };
inline std::vector<std::string> names_of(FindingState /*tag*/) {
  return {"new", "open", "accepted", "fixed"};
}

struct Finding {
  RowKey row;
  FindingKind kind = FindingKind::slower;
  FindingState state = FindingState::fresh;
  std::optional<double> ratio = {};  // in a series, against the row's level before the change
  std::string since = {};            // the revision that brought it
  std::string after = {};            // the last revision without it, if there is one
  std::string remark = {};           // why it is accepted, or is not
  // A night knows these where its builds are commits or releases.
  std::vector<std::string> commits = {};  // after `after` and up to `since`: "3f2a1c The subject"
  std::string bisect_command = {};
};

struct Night {
  std::string series;
  std::string revision;
  std::string date;  // ISO 8601, UTC, so that text order is time order
  // The anchor as the command line gave it, and whether that said that it had moved.
  std::string anchor_label = {};
  bool anchor_was_moved = false;
  // Equal for builds that are the same code, on any machine.
  std::string anchor_identity = {};
  std::string new_identity = {};
  bool is_drill = false;  // --inject slowed the new build
};

struct Conclusion {
  int exit_code = kExitDone;
  std::vector<Finding> findings = {};     // worst first
  std::vector<std::string> notices = {};  // such as a stale entry of opdiff.yaml
  std::optional<Night> night = {};
};

}  // namespace opdiff
