// The folders form floors, and a file may include only what lies on its own floor or below.

#include <map>
#include <set>

#include "operators/core/text.hpp"
#include "tests/support/checks.hpp"
#include "tests/support/scratch.hpp"

namespace opdiff {
namespace {

void collect_includes(const Path& file, std::set<Path>& found) {
  for (const std::string& line : split(read_file(OPDIFF_SOURCE_DIR / file), '\n')) {
    if (!line.starts_with("#include \"")) continue;
    const Path included = split(line, '"').at(1);
    if (found.insert(included).second) collect_includes(included, found);
  }
}

// The folders of all that a folder's files include, directly or not.
std::set<std::string> folders_used_by(const Path& folder) {
  std::set<Path> files;
  for (const auto& entry : std::filesystem::directory_iterator(OPDIFF_SOURCE_DIR / folder)) {
    if (entry.is_regular_file()) collect_includes(folder / entry.path().filename(), files);
  }
  std::set<std::string> folders;
  for (const Path& file : files) folders.insert(file.parent_path());
  return folders;
}

TEST_CASE("the command knows nothing of workers, accuracy or rounds") {
  const std::set<std::string> used = folders_used_by("tools/opdiff");
  CHECK(used.contains("harness/runs"));
  for (const char* folder :
       {"harness/workers", "harness/accuracy", "harness/rounds", "harness/screen"})
    CHECK_FALSE_MESSAGE(used.contains(folder), folder);
}

TEST_CASE("no folder of the harness includes one from a floor above it") {
  const std::vector<Words> floors = {
      {"model", "statistics", "store", "machine", "system"},
      {"config", "suites", "builds", "workers", "accuracy", "rounds", "screen", "sampling",
       "importers"},
      {"runs"},
      {"gate", "history", "bisect", "repro", "training", "selftest", "hunt", "explain"}};
  std::map<std::string, std::size_t> heights = {{"reports", floors.size()},
                                                {"tools/opdiff", floors.size()}};
  for (std::size_t height = 0; height < floors.size(); ++height) {
    for (const std::string& name : floors[height]) heights["harness/" + name] = height;
  }
  for (const auto& entry : std::filesystem::directory_iterator(OPDIFF_SOURCE_DIR "/harness")) {
    const std::string folder = "harness/" + entry.path().filename().string();
    for (const std::string& used : folders_used_by(folder)) {
      if (used.starts_with("operators")) continue;
      CHECK_MESSAGE(heights.at(used) <= heights.at(folder), (folder + " includes " + used));
    }
  }
}

}  // namespace
}  // namespace opdiff
