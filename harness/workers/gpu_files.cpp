#include "harness/workers/gpu_files.hpp"

#include <fcntl.h>
#include <fmt/core.h>

#include <set>

#include "harness/builds/places.hpp"
#include "operators/core/text.hpp"

namespace opdiff {

std::vector<Descriptor> hold_gpu_files(pid_t pid) {
  constexpr std::string_view kPrefix = "nvidia";
  std::set<Path> files;
  for (const Path& link : entries_of(fmt::format("/proc/{}/fd", pid))) {
    std::error_code ignored;
    const Path file = std::filesystem::read_symlink(link, ignored);
    const std::string name = file.filename();
    if (name.starts_with(kPrefix) && parse_integer(name.substr(kPrefix.size()))) files.insert(file);
  }
  std::vector<Descriptor> held;
  held.reserve(files.size());
  for (const Path& file : files) held.emplace_back(open(file.c_str(), O_RDONLY | O_CLOEXEC));
  return held;
}

}  // namespace opdiff
