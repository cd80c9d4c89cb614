#include "harness/rounds/moved_code.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <utility>

#include "harness/system/disassembly.hpp"
#include "harness/system/inspection.hpp"

namespace opdiff {
namespace {

constexpr std::uint64_t kCacheLineBytes = 64;
constexpr int kStops = 60;
constexpr double kStopIntervalNs = 200 * kMicrosecondNs;
// This part of the stops must lie in functions that are the same on both sides.
constexpr double kLeastSamePart = 0.9;
constexpr std::size_t kMostRowsInspected = 20;

// Stops a worker again and again while it runs the row, and gives where it was each time.
std::vector<CodeAddress> sample_addresses(Testbed& testbed, const RowState& state, Side side) {
  const auto worker = spawn_worker(testbed, side, state.row.threads);
  greet(testbed, side, *worker);
  if (!worker->prepare(testbed.arena.program_for(state.row)).is_sliceable) return {};
  const double calls = kSecondNs / std::max(state.call_estimate_ns[side], 1.0);
  worker->begin_timing({.calls = 1 + static_cast<std::int64_t>(calls)});
  std::vector<CodeAddress> addresses;
  std::uint64_t previous = 0;
  for (int stop = 0, attempt = 0; stop < kStops && attempt < 20 * kStops; ++attempt) {
    if (worker->answers_within(kStopIntervalNs)) break;
    worker->pause();
    const std::optional<CodeAddress> found = stopped_at(worker->pid());
    worker->resume();
    // On a busy machine the worker may not have run since the last stop.
    if (found && std::exchange(previous, found->address) == found->address) continue;
    if (found) addresses.push_back(*found);
    ++stop;
  }
  return addresses;
}

struct HotFunction {
  Function function;
  int stops = 0;
};

struct Profile {
  std::map<std::string, HotFunction> functions;
  int shared_stops = 0;  // in files that both sides load, such as libm, which may have no symbols
};

Profile profile_of(const std::vector<CodeAddress>& addresses, const BuildRecord& other_build,
                   SymbolTables& tables) {
  const Params shared_files(other_build.file_hashes);
  Profile profile;
  for (const auto& [file, address] : addresses) {
    if (shared_files.has(file)) {
      ++profile.shared_stops;
    } else if (const auto function = function_at(file, address, tables)) {
      ++profile.functions.try_emplace(function->name, HotFunction{*function}).first->second.stops;
    }
  }
  return profile;
}

// The name of the hottest function that moved within a cache line, if all the time is spent in
// functions that are otherwise the same. Else it is empty.
std::string moved_function(const Sides<Profile>& profiles) {
  Sides<int> same_stops = {profiles[kBase].shared_stops, profiles[kNew].shared_stops};
  std::pair<int, std::string> hottest_moved;
  for (const auto& [name, base] : profiles[kBase].functions) {
    const auto found = profiles[kNew].functions.find(name);
    if (found == profiles[kNew].functions.end()) continue;
    const HotFunction& changed = found->second;
    if (!have_same_instructions(base.function, changed.function)) continue;
    same_stops = {same_stops[kBase] + base.stops, same_stops[kNew] + changed.stops};
    if (base.function.address % kCacheLineBytes != changed.function.address % kCacheLineBytes)
      hottest_moved = std::max(hottest_moved, {base.stops, name});
  }
  const bool is_all_the_same = std::ranges::min(same_stops) >= kLeastSamePart * kStops;
  const int own_stops = kStops - profiles[kBase].shared_stops;
  return is_all_the_same && hottest_moved.first > own_stops / 10 ? hottest_moved.second : "";
}

bool may_differ_in_layout(const Testbed& testbed) {
  if (testbed.builds.size() < kSides.size()) return false;
  const ProvenBuild& base = testbed.builds[kBase];
  const ProvenBuild& changed = testbed.builds[kNew];
  return base.record.version == changed.record.version &&
         base.record.file_hashes != changed.record.file_hashes && !starts_slowly(base) &&
         !starts_slowly(changed) && find_on_path("objdump") && find_on_path("nm");
}

}  // namespace

void note_moved_code(Testbed& testbed, std::vector<RowState>& states) {
  if (!may_differ_in_layout(testbed)) return;
  SymbolTables tables;
  std::size_t inspected = 0;
  for (RowState& state : states) {
    RowResult& result = state.result;
    if (!has_proven_change(result) || result.sides[kBase].kernel != result.sides[kNew].kernel)
      continue;
    if (++inspected > kMostRowsInspected) break;
    Sides<Profile> profiles;
    try {
      for (const Side side : kSides) {
        const std::vector<CodeAddress> addresses = sample_addresses(testbed, state, side);
        if (static_cast<double>(addresses.size()) < kLeastSamePart * kStops) break;
        profiles[side] = profile_of(addresses, testbed.builds[other(side)].record, tables);
      }
    } catch (const WorkerFault&) {
      continue;  // the rounds have had their chance to meet this fault
    }
    if (const std::string name = moved_function(profiles); !name.empty()) {
      set_note(result, NoteKind::code_moved,
               fmt::format(
                   "both builds spend this time in the same instructions, but the linker moved {}, "
                   "and that alone can change a time; compile both with -falign-functions=64",
                   in_quotes(name)));
    }
  }
  testbed.profile.charge("looking for moved code");
}

}  // namespace opdiff
