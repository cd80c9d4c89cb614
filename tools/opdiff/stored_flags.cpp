#include "tools/opdiff/stored_flags.hpp"

#include "harness/builds/trust.hpp"
#include "harness/explain/explain.hpp"
#include "harness/machine/resources.hpp"
#include "operators/core/enum_names.hpp"
#include "operators/core/text.hpp"

namespace opdiff {
namespace {

// A database may be a stranger's, so it names no opdiff.yaml, and sets few variables. This gives
// the names of those that it may not set, and that the user has not set either.
Texts take_stored_options(const Texts& words, RunFlags& flags) {
  const BuildFlags given = flags.builds;
  const auto was_given = [&](const std::string& name) {
    return std::ranges::any_of(
        std::array{given.environment, given.side_environment[kBase], given.side_environment[kNew]},
        [&](const Texts& list) {
          return std::ranges::any_of(list,
                                     [&](auto& each) { return each.starts_with(name + "="); });
        });
  };
  Texts left_out;
  const Flags known = reworded(flags.comparing_flags(), {{"--config", ""},
                                                         {"--suite", ""},
                                                         {"--threads", ""},
                                                         {"--shard", ""},
                                                         {"--resume", ""},
                                                         {"--jobs", ""}});
  for (std::size_t word = 4; word < words.size(); ++word) {
    const auto flag = std::ranges::find(known, words[word], &Flag::names);
    if (flag == known.end()) continue;
    if (const auto* target = std::get_if<bool*>(&flag->target)) {
      **target = true;
    } else if (++word == words.size()) {
      break;
    } else if (const auto* text = std::get_if<MaybeText*>(&flag->target)) {
      if (!**text) **text = words[word];
    } else if (const std::string name = words[word].substr(0, words[word].find('='));
               flag->names.ends_with("-env") && (!chooses_kernels(name) || was_given(name))) {
      if (!was_given(name)) left_out.push_back(flag->names + " " + name + "=...");
    } else {
      std::get<Texts*>(flag->target)->push_back(words[word]);
    }
  }
  return left_out;
}

}  // namespace

Explanation explain_stored(const RunRecord& run, const RowResult& row, const RunFlags& given,
                           const std::function<RunSpec(RunSpec)>& guarded) {
  const Texts& words = run.rerun_words;
  if (run.builds.size() < 2 || run.is_unpaired || run.kind == RunKind::train || words.size() < 4)
    throw InputError(
        "run " + std::to_string(run.id) +
        " is no comparison of two builds that can run; give the case to 'opdiff compare' first");
  RunFlags flags = given;
  const Texts left_out = take_stored_options(words, flags);
  // The case itself may name fewer threads than the run had.
  const int threads = std::max(row.threads, run.builds[kNew].threads);
  if (!flags.builds.threads)
    flags.builds.threads =
        std::to_string(std::min<std::ptrdiff_t>(threads, std::ssize(own_resources().cpus)));
  const RunSpec spec = naming_place(
      "run " + std::to_string(run.id) + ", whose paths start from the folder that it was made in",
      [&] {
        return spec_of(RunKind::compare, {words[2], words[3]}, flags);
      });
  Explanation explanation = explain_row(guarded(spec), run, row);
  if (!left_out.empty())
    explanation.notices.insert(
        explanation.notices.begin(),
        "the run's variables are not set again; if they matter, repeat the command with " +
            join(left_out, " "));
  return explanation;
}

}  // namespace opdiff
