#include "operators/sdk/mapping.hpp"

#include <sys/mman.h>

#include <cerrno>
#include <system_error>
#include <utility>

namespace opdiff {

Mapping::Mapping(int fd, std::size_t offset, std::size_t bytes, bool writable)
    : data_(mmap(nullptr, bytes, writable ? PROT_READ | PROT_WRITE : PROT_READ,
                 MAP_SHARED | MAP_POPULATE, fd, static_cast<off_t>(offset))),
      bytes_(bytes) {
  if (data_ == MAP_FAILED) {
    throw std::system_error(errno, std::generic_category(), "cannot map a tensor");
  }
}

Mapping::Mapping(Mapping&& other) noexcept
    : data_(std::exchange(other.data_, nullptr)), bytes_(other.bytes_) {}

Mapping::~Mapping() {
  if (data_ != nullptr) munmap(data_, bytes_);
}

}  // namespace opdiff
