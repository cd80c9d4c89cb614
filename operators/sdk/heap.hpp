#pragma once

// Where small objects fall within cache lines is worth a few percent of a short call on several
// threads. In a fresh heap that follows from such things as the length of the library's path, so
// two copies of one library would differ in every round.

#include <algorithm>
#include <memory>
#include <random>
#include <vector>

namespace opdiff {

using HeapBlocks = std::vector<std::unique_ptr<char[]>>;

// Leaves holes at random places, for as long as the result lives. That turns a path's luck into a
// process's, which the rounds average out.
[[nodiscard]] inline HeapBlocks shuffle_heap() {
  constexpr std::size_t kBlocks = 256;
  constexpr std::size_t kLargestBytes = 1024;
  std::minstd_rand random(std::random_device{}());
  HeapBlocks blocks(kBlocks);
  for (auto& block : blocks) block = std::make_unique<char[]>(1 + random() % kLargestBytes);
  std::shuffle(blocks.begin(), blocks.end(), random);
  blocks.resize(kBlocks / 2);
  return blocks;
}

}  // namespace opdiff
