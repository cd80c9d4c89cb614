#pragma once

#include <cstddef>

namespace opdiff {

// A shared mapping of part of a file, with its pages faulted in so that no timed call pays for
// that.
class Mapping {
 public:
  Mapping(int fd, std::size_t offset, std::size_t bytes, bool writable);
  Mapping(Mapping&& other) noexcept;
  Mapping(const Mapping&) = delete;
  Mapping& operator=(const Mapping&) = delete;
  Mapping& operator=(Mapping&&) = delete;
  ~Mapping();

  void* data() const { return data_; }

 private:
  void* data_;
  std::size_t bytes_;
};

}  // namespace opdiff
