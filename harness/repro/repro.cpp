#include "harness/repro/repro.hpp"

#include <algorithm>

#include <set>
#include "harness/accuracy/accuracy.hpp"
#include "harness/builds/trust.hpp"
#include "harness/suites/rows.hpp"
#include "harness/workers/testbed.hpp"
#include "operators/core/error.hpp"

namespace opdiff {
namespace {

// The database may be a stranger's, so it cannot choose the code that runs here: a build is a
// release, the system's, one of this folder's opdiff.yaml, or a path that this user has named.
BuildSpec spec_of(const BuildRecord& record, const std::vector<NamedBuild>& named) {
  const Params details(record.details);
  if (details.has("git_commit"))
    return parse_build(
        record.name.substr(0, record.name.find('@')) + "@" + details.text("git_commit"), named);
  if (record.name.find(':') == std::string::npos) return parse_build(record.name, named);
  for (Path folder = record.library; folder.has_relative_path(); folder = folder.parent_path()) {
    if (was_named(folder)) return parse_build("onednn:" + folder.string());
  }
  throw InputError(
      record.library +
      " has not been used on this machine; if you trust it, run 'opdiff check' on its folder once");
}

Build logging_build(const BuildRecord& record, const std::vector<NamedBuild>& named,
                    const Path& file) {
  BuildSpec spec = spec_of(record, named);
  if (spec.backend != "onednn")
    throw InputError(in_quotes(record.name) + " is not a build of the onednn backend");
  for (const auto& variable : record.environment) {
    if (chooses_kernels(variable.first)) spec.environment.push_back(variable);
  }
  spec.environment.insert(spec.environment.end(), {{"DNNL_VERBOSE", "1"}, {"ONEDNN_VERBOSE", "1"}});
  Build build = prepare_builds({spec}).front();
  const std::string hash = hash_file(build.library);
  if (!spec.git &&
      std::ranges::none_of(record.file_hashes, [&](auto& each) { return each.second == hash; }))
    throw InputError(build.library.string() +
                     " is not the file that was measured; measure the case again");
  build.worker_arguments = {"-c", R"(exec "$0" >"$1")", build.worker,
                            std::filesystem::absolute(file)};
  build.worker = "/bin/sh";
  return build;
}

}  // namespace

std::string find_case(const Comparison& comparison, const std::string& typed) {
  std::string wanted = canonical_case(typed);
  std::set<std::string> all;
  std::set<std::string> fitting;
  for (const RowResult& row : comparison.rows) {
    if (row.case_text == typed || row.case_text == wanted) return row.case_text;
    all.insert(row.case_text);
    if (case_matches(wanted, row.case_text)) fitting.insert(row.case_text);
  }
  if (fitting.size() == 1) return *fitting.begin();
  const std::set<std::string>& offered = fitting.empty() ? all : fitting;
  std::vector<std::string> choices(offered.begin(), offered.end());
  choices.resize(std::min<std::size_t>(choices.size(), 20));
  throw InputError("run " + std::to_string(comparison.run.id) +
                   (fitting.empty() ? " has no case " : " has several cases that fit ") +
                   in_quotes(typed) + "; name one, such as:\n  " + join(choices, "\n  "));
}

std::string capture_verbose_log(const BuildRecord& record, const std::vector<RowResult>& rows,
                                const std::vector<NamedBuild>& named, const Path& file) {
  const Build build = logging_build(record, named, file);
  const int threads =
      std::clamp(rows.at(0).threads, 1, static_cast<int>(own_resources().cpus.size()));
  Arena arena(0);
  const std::vector<int>& cpus = own_resources().cpus;
  Worker started(build, {cpus.begin(), cpus.begin() + threads}, arena, Settings().timeout_ns);
  std::unique_ptr<Worker> forked;
  std::string own_calls;
  for (const RowResult& result : rows) {
    const std::vector<Row> again =
        rows_of(select_cases({{}, {result.case_text}, {}, result.pass}), threads, own_resources());
    require_memory(again, own_resources());
    try {
      if (!forked && started.is_parent()) forked = started.fork();
      Worker& worker = forked ? *forked : started;
      worker.prepare(arena.program_for(again.front()));
      const std::size_t prepared_bytes = read_file(file).size();
      worker.time_batches_ns({.batches = 1, .calls = 1}, 0);
      own_calls += read_file(file).substr(prepared_bytes);
      worker.release();
    } catch (const WorkerFault& fault) {
      // The log up to a crash is just what its report needs.
      if (fault.kind != FaultKind::unsupported) break;
    }
  }
  return own_calls;
}

}  // namespace opdiff
