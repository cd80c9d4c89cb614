#include "reports/wording.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include <map>
#include "harness/model/sweeps.hpp"
#include "harness/model/units.hpp"
#include "operators/core/enum_names.hpp"

namespace opdiff {

std::string format_interval(const std::optional<double>& ratio_low,
                            const std::optional<double>& ratio_high) {
  if (!ratio_low || !ratio_high) return "";
  if (*ratio_low > 1 && is_past_twofold(*ratio_high))
    return format_factor(*ratio_low) + ".." + format_factor(*ratio_high);
  if (*ratio_high < 1 && is_past_twofold(*ratio_low))
    return format_factor(*ratio_high) + ".." + format_factor(*ratio_low);
  return format_speed_number(*ratio_high) + ".." + format_speed_number(*ratio_low);
}

std::string format_interval(const RowResult& row) {
  return format_interval(row.ratio_low, row.ratio_high);
}

std::string format_time_interval(double low_ns, double high_ns) {
  const std::string low = format_time(low_ns);
  return low.substr(0, low.find(' ')) + ".." + format_time(high_ns, low_ns);
}

std::string change_and_verdict(const RowResult& row) {
  if (!row.ratio) return name_of(row.verdict);
  const std::string change = format_speed_change(*row.ratio);
  if (!is_past_twofold(*row.ratio)) return change + " " + name_of(row.verdict);
  return has_proven_change(row) ? change : change + ", " + name_of(row.verdict);
}

std::string format_rate_number(double rate) {
  return fmt::format("{:.{}f}", rate, rate < 0.995 ? 2 : rate < 9.95 ? 1 : 0);
}

std::string format_rate(const RowResult& row, const std::optional<double>& call_ns) {
  if (!call_ns || row.bytes == 0) return "";
  return is_arithmetic(row.flops, row.bytes) ? format_rate_number(row.flops / *call_ns) + " GFLOP/s"
                                             : format_rate_number(row.bytes / *call_ns) + " GB/s";
}

std::string least_agreement(const RowResult& row) {
  std::optional<double> least;
  for (const auto& [output, digits] : row.agreements) {
    if (digits) least = std::min(*digits, least.value_or(*digits));
  }
  if (least) return fmt::format("{:.1f}", *least);
  return row.agreements.empty() ? "" : "bits";
}

std::string describe_agreements(const RowResult& row) {
  std::vector<std::string> parts;
  for (const auto& [output, digits] : row.agreements) {
    parts.push_back(output + (digits ? fmt::format(" to {:.1f} digits", *digits) : " bit for bit"));
  }
  return join(parts, ", ");
}

std::string inputs_of(const RowResult& row) {
  if (!row.case_text.starts_with(row.op + ":")) return "";
  return join(split_outside_brackets(row.case_text.substr(row.op.size() + 1)), " ");
}

std::string row_name(const std::string& case_text, Pass pass) {
  return case_text + " " + name_of(pass);
}

std::vector<std::string> remarks_on(const RunRecord& run, const RowResult& row) {
  std::vector<std::string> texts = {reason_of(run, row)};
  for (const Note& note : row.notes) texts.push_back(note.text);
  if (run.builds.size() > 1 && row.threshold != run.threshold && !only_caller(row))
    texts.push_back("its threshold is " + format_percentage(row.threshold));
  std::erase(texts, "");
  return texts;
}

std::string clipped(const std::string& text, std::size_t most_bytes) {
  if (text.size() <= most_bytes) return text;
  std::size_t end = most_bytes - 3;
  while (end > 0 && (static_cast<unsigned char>(text[end]) & 0xC0U) == 0x80) --end;
  return text.substr(0, end) + "...";
}

std::string build_label(const RunRecord& run, std::size_t side) {
  const BuildRecord& build = run.builds.at(side);
  const BuildRecord& partner = run.builds.at(run.builds.size() - 1 - side);
  std::vector<std::string> traits;
  if (!build.version.empty() && build.name.find('@') == std::string::npos) {
    traits.push_back(build.version);
  }
  if (build.device != "cpu") traits.push_back(build.device);
  for (const auto& [name, value] : build.details) {
    if (name == "gpu") traits.push_back(value);
    if (name == "git_commit" && build.name.find(value.substr(0, 7)) == std::string::npos)
      traits.push_back(value.substr(0, 10));
  }
  for (const auto& variable : build.environment) {
    if (std::ranges::count(partner.environment, variable) == 0 &&
        build.backend == partner.backend) {
      traits.push_back(variable.first + "=" + variable.second);
    }
  }
  return traits.empty() ? build.name : build.name + " (" + join(traits, ", ") + ")";
}

std::string differing_packages(const RunRecord& run) {
  std::map<std::string, Sides<std::string>> versions;
  for (std::size_t side = 0; run.builds.size() > 1 && side < kSides.size(); ++side) {
    for (const auto& [name, version] : run.builds[side].packages)
      versions.try_emplace(name, Sides<std::string>{"none", "none"}).first->second.at(side) =
          version;
  }
  std::vector<std::string> parts;
  for (const auto& [name, both] : versions) {
    if (both[kBase] != both[kNew])
      parts.push_back(fmt::format("{} {} -> {}", name, both[kBase], both[kNew]));
  }
  return join(parts, ", ");
}

std::string conditions_line(const RunRecord& run) {
  if (run.is_unpaired) {
    return (run.kind == RunKind::import ? "imported from " + run.builds.front().backend
                                        : "against saved results") +
           (run.builds.size() > 1 ? ", unpaired" : "") +
           (run.machine.cpu.empty() ? "" : ", " + run.machine.cpu);
  }
  const int base_threads = run.builds.front().threads;
  const int new_threads = run.builds.back().threads;
  std::vector<std::string> parts = {
      run.machine.cpu, base_threads == new_threads
                           ? counted(base_threads, "thread")
                           : fmt::format("{} -> {} threads", base_threads, new_threads)};
  if (run.plan && run.plan->shards > 1) {
    parts.push_back(run.plan->shard == 0
                        ? fmt::format("merged from {} shards", run.plan->shards)
                        : fmt::format("shard {}/{}", run.plan->shard, run.plan->shards));
  }
  if (run.kind == RunKind::check) return join(parts, ", ");
  parts.push_back("threshold " + format_percentage(run.threshold));
  if (run.cache_mode != "warm") parts.push_back(run.cache_mode + " caches");
  if (run.timing != "call") parts.push_back(run.timing + " timing");
  if (run.budget_ns) {
    parts.push_back(
        fmt::format("{} of {}", format_duration(run.spent_ns), format_duration(*run.budget_ns)));
  }
  return join(parts, ", ");
}

std::vector<std::string> warnings_of(const RunRecord& run) {
  std::vector<std::string> warnings = run.warnings;
  if (run.state == RunState::interrupted && (!run.plan || run.plan->shard > 0)) {
    warnings.emplace_back("the run was interrupted; this is what was known by then");
  } else if (run.state == RunState::running) {
    warnings.emplace_back("the run is still going, or was killed; this is what is known so far");
  }
  return warnings;
}

std::string Footnotes::marks_for(const RunRecord& run, const RowResult& row) {
  std::vector<std::string> marks;
  for (const std::string& text : remarks_on(run, row)) {
    const auto index = std::find(texts_.begin(), texts_.end(), text) - texts_.begin();
    if (index == std::ssize(texts_)) texts_.push_back(text);
    marks.push_back(std::to_string(index + 1));
  }
  return marks.empty() ? "" : " (" + join(marks, ",") + ")";
}

}  // namespace opdiff
