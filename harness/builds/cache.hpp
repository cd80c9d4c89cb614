#pragma once

// What opdiff keeps in its cache.

#include <string>
#include <vector>

#include "harness/system/files.hpp"

namespace opdiff {

struct CacheEntry {
  std::string kind;
  Path folder;
};

// Only folders that opdiff has made, even if the cache is a folder with other things in it.
std::vector<CacheEntry> cache_entries();

double size_bytes(const CacheEntry& entry);

void remove_entry(const CacheEntry& entry);

}  // namespace opdiff
