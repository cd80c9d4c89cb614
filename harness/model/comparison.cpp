#include "harness/model/comparison.hpp"

#include <algorithm>

#include "operators/core/enum_names.hpp"

namespace opdiff {
namespace {

bool has_status(const RowResult& row, Status status) {
  return row.sides[kBase].status == status || row.sides[kNew].status == status;
}

}  // namespace

std::optional<double> figure_of(const SideResult& side, const std::string& name) {
  const auto found = std::ranges::find(side.figures, name, &Figure::name);
  return found == side.figures.end() ? std::nullopt : std::optional(found->value);
}

void set_figure(SideResult& side, const Figure& figure) {
  const auto found = std::ranges::find(side.figures, figure.name, &Figure::name);
  (found == side.figures.end() ? side.figures.emplace_back() : *found) = figure;
}

std::optional<Side> only_caller(const RowResult& row) {
  for (const Side side : kSides) {
    if (is_part(row) && figure_of(row.sides[other(side)], kCalls) == 0.0) return side;
  }
  return std::nullopt;
}

bool is_timeable(const RowResult& row) {
  return !has_status(row, Status::failed) && !has_status(row, Status::unsupported);
}

void set_verdict(RowResult& row, Verdict speed_verdict, std::size_t side_count) {
  const std::optional<Status>& base = row.sides[kBase].status;
  if (has_status(row, Status::failed)) {
    row.verdict = Verdict::failed;
  } else if (has_status(row, Status::unsupported)) {
    row.verdict = Verdict::unsupported;
  } else if (side_count == 1) {
    row.verdict = !base ? Verdict::unsure : base == Status::ok ? Verdict::ok : Verdict::wrong;
  } else if (only_caller(row)) {
    row.verdict = Verdict::ok;
  } else {
    row.verdict = is_broken(row) ? Verdict::wrong : speed_verdict;
  }
}

bool has_note(const RowResult& row, NoteKind kind) {
  return std::ranges::count(row.notes, kind, &Note::kind) > 0;
}

void set_note(RowResult& row, NoteKind kind, const std::string& text) {
  std::erase_if(row.notes, [&](const Note& note) { return note.kind == kind; });
  if (text.empty()) return;
  const auto later =
      std::ranges::find_if(row.notes, [&](const Note& note) { return note.kind > kind; });
  row.notes.insert(later, {kind, text});
}

std::string reason_of(const RunRecord& run, const RowResult& row) {
  const SideResult& base = row.sides[kBase];
  const SideResult& changed = row.sides[kNew];
  if (run.builds.size() == 1) return base.reason;
  if (base.status && base.status == changed.status && base.reason == changed.reason &&
      !base.reason.empty()) {
    return "both " + name_of(*base.status) + ": " + base.reason;
  }
  std::vector<std::string> reasons;
  for (const Side side : kSides) {
    const SideResult& result = row.sides[side];
    if (!result.status || result.status == Status::ok) continue;
    const bool says_it_all = run.is_unpaired && result.status == Status::unsupported;
    reasons.push_back(name_of(side) + " " + (says_it_all ? "" : name_of(*result.status) + ": ") +
                      result.reason);
  }
  return join(reasons, "; ");
}

std::string processors_of(const RunRecord& run) {
  std::string gpu;
  for (const BuildRecord& build : run.builds) {
    if (const Params details(build.details); details.has("gpu"))
      gpu = " with " + details.text("gpu");
  }
  return run.machine.cpu + gpu;
}

}  // namespace opdiff
