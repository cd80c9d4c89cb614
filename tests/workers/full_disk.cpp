// Preloaded, this lets the files under $FULL_DISK take $FULL_DISK_BYTES more, and no more.
#include <dlfcn.h>
#include <sys/stat.h>

#include <cerrno>
#include <cstdlib>
#include <filesystem>
#include <string>

// SQLite writes with this one.
extern "C" ssize_t pwrite64(int file, const void* data, size_t count, off64_t offset) {
  static const auto real = reinterpret_cast<decltype(&pwrite64)>(dlsym(RTLD_NEXT, "pwrite64"));
  static const char* const folder = std::getenv("FULL_DISK");
  static const char* const room = std::getenv("FULL_DISK_BYTES");
  static off64_t left_bytes = room == nullptr ? 0 : std::stoll(room);
  std::error_code ignored;
  const std::string path =
      std::filesystem::read_symlink("/proc/self/fd/" + std::to_string(file), ignored);
  struct stat status {};
  if (folder != nullptr && path.starts_with(folder) && fstat(file, &status) == 0) {
    const off64_t growth = offset + static_cast<off64_t>(count) - status.st_size;
    if (growth > left_bytes) {
      errno = ENOSPC;
      return -1;
    }
    if (growth > 0) left_bytes -= growth;
  }
  return real(file, data, count, offset);
}
