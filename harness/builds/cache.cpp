#include "harness/builds/cache.hpp"

#include "harness/builds/places.hpp"

namespace opdiff {
namespace {

bool ends_with_hash(const std::string& name) {
  const std::string last = name.substr(name.rfind('-') + 1);
  return last.size() >= 8 && last.find_first_not_of("0123456789abcdef") == std::string::npos;
}

}  // namespace

std::vector<CacheEntry> cache_entries() {
  std::vector<CacheEntry> entries;
  for (const std::string kind :
       {"choices", "git", "named-paths", "releases", "samples", "workers"}) {
    for (const Path& folder : entries_of(cache_directory() / kind)) {
      const bool is_ours = kind == "releases" ? path_exists(folder.string() + ".lock")
                                              : ends_with_hash(folder.filename());
      std::error_code ignored;
      if (is_ours && std::filesystem::is_directory(folder, ignored))
        entries.push_back({kind, folder});
    }
  }
  return entries;
}

double size_bytes(const CacheEntry& entry) {
  double bytes = 0;
  std::error_code ignored;
  for (const auto& file : std::filesystem::recursive_directory_iterator(
           entry.folder, std::filesystem::directory_options::skip_permission_denied, ignored)) {
    if (!file.is_symlink(ignored) && file.is_regular_file(ignored))
      bytes += static_cast<double>(file.file_size(ignored));
  }
  return bytes;
}

// The folder is renamed first, so that a half-deleted one is never used. If deleting is
// interrupted, the remains are listed as an entry of their own.
void remove_entry(const CacheEntry& entry) {
  const Descriptor lock =
      entry.kind == "releases" ? lock_file(entry.folder.string() + ".lock") : Descriptor();
  const Path doomed =
      cache_directory() / "workers" / ("removed-" + hash_text(entry.folder.string()));
  std::filesystem::create_directories(doomed.parent_path());
  std::filesystem::remove_all(doomed);
  std::filesystem::rename(entry.folder, doomed);
  std::filesystem::remove_all(doomed);
}

}  // namespace opdiff
