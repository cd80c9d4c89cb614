#include "harness/system/files.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/file.h>
#include <xxhash.h>

#include <cstdlib>
#include <cstring>
#include <memory>

#include "harness/system/interrupt.hpp"
#include "harness/system/log.hpp"
#include "operators/core/error.hpp"
#include "operators/core/text.hpp"

namespace opdiff {
namespace {

std::string environment_variable(const char* name) {
  const char* value = std::getenv(name);
  return value == nullptr ? "" : value;
}

Path prefix_directory() {
  return std::filesystem::read_symlink("/proc/self/exe").parent_path().parent_path();
}

// Hands each piece to `take` until that returns false. False, with errno set, if reading fails.
template <typename Take>
bool read_pieces(const Path& path, Take take) {
  const Descriptor file(open(path.c_str(), O_RDONLY | O_CLOEXEC));
  if (file.get() < 0) return false;
  std::string piece(std::size_t{1} << 16, '\0');
  for (;;) {
    const ssize_t count = read(file.get(), piece.data(), piece.size());
    if (count <= 0) return count == 0;
    if (!take(std::string_view(piece).substr(0, static_cast<std::size_t>(count)))) return true;
  }
}

void append_utf8(std::string& text, char32_t code) {
  const int continuations = code < 0x80 ? 0 : code < 0x800 ? 1 : code < 0x10000 ? 2 : 3;
  const unsigned lead = continuations == 0 ? 0 : 0xFF80U >> continuations;
  text += static_cast<char>(lead | (code >> (6 * continuations)));
  for (int shift = 6 * (continuations - 1); shift >= 0; shift -= 6) {
    text += static_cast<char>(0x80U | ((code >> shift) & 0x3FU));
  }
}

std::string from_utf16(std::string_view bytes, bool big_endian) {
  const auto unit_at = [&](std::size_t at) {
    return static_cast<char32_t>(static_cast<unsigned char>(bytes[at + (big_endian ? 0 : 1)])
                                     << 8U |
                                 static_cast<unsigned char>(bytes[at + (big_endian ? 1 : 0)]));
  };
  std::string text;
  for (std::size_t at = 0; at + 1 < bytes.size(); at += 2) {
    char32_t code = unit_at(at);
    if (code >= 0xD800 && code < 0xDC00 && at + 3 < bytes.size()) {
      at += 2;
      code = 0x10000 + ((code - 0xD800) << 10U) + (unit_at(at) & 0x3FFU);
    }
    append_utf8(text, code);
  }
  return text;
}

std::string as_utf8(std::string bytes) {
  const bool has_pair = bytes.size() >= 2;
  const bool big_endian = bytes.starts_with("\xFE\xFF") || (has_pair && bytes[0] == '\0');
  const bool little_endian = bytes.starts_with("\xFF\xFE") || (has_pair && bytes[1] == '\0');
  if (big_endian || little_endian) bytes = from_utf16(bytes, big_endian);
  if (bytes.starts_with("\xEF\xBB\xBF")) bytes.erase(0, 3);
  return bytes;
}

std::string hex(XXH128_hash_t hash) {
  return fmt::format("{:016x}{:016x}", hash.high64, hash.low64);
}

}  // namespace

Path data_directory() {
  Path directory = prefix_directory() / "share/opdiff";
  if (!std::filesystem::is_directory(directory)) {
    throw InputError(directory.string() + " is missing; keep opdiff beside its share and libexec " +
                     "folders, and link to it rather than copying it");
  }
  return directory;
}

Path libexec_directory() {
  return prefix_directory() / "libexec/opdiff";
}

Path cache_directory() {
  if (const Path own = environment_variable("OPDIFF_CACHE"); !own.empty()) {
    return std::filesystem::absolute(own);
  }
  if (const Path xdg = environment_variable("XDG_CACHE_HOME"); xdg.is_absolute()) {
    return xdg / "opdiff";
  }
  const Path home = environment_variable("HOME");
  if (home.empty()) throw InputError("there is no folder for the cache; set OPDIFF_CACHE or HOME");
  return home / ".cache/opdiff";
}

Path with_home_expanded(const std::string& path) {
  const Path home = environment_variable("HOME");
  return !home.empty() && path.starts_with("~/") ? home / path.substr(2) : Path(path);
}

std::optional<Path> find_on_path(const std::string& program) {
  const std::string path = environment_variable("PATH");
  for (const std::string& directory : split(path.empty() ? "/usr/bin:/bin" : path, ':')) {
    const Path candidate = Path(directory) / program;
    if (access(candidate.c_str(), X_OK) == 0 && !std::filesystem::is_directory(candidate)) {
      return candidate;
    }
  }
  return std::nullopt;
}

std::string read_file(const Path& path) {
  std::string content;
  read_pieces(path, [&](std::string_view piece) {
    content += piece;
    return true;
  });
  return content;
}

std::string read_text_file(const Path& path, std::size_t limit_bytes) {
  std::string bytes;
  std::error_code no_size;
  const bool is_too_long = std::filesystem::file_size(path, no_size) > limit_bytes && !no_size;
  if (!is_too_long &&
      !read_pieces(path, [&](auto piece) { return bytes.append(piece).size() <= limit_bytes; })) {
    throw InputError("cannot read " + path.string() + ": " + std::strerror(errno));
  }
  if (is_too_long || bytes.size() > limit_bytes) {
    throw InputError(fmt::format("{} is past the limit of {:g} MB; split it", path.string(),
                                 static_cast<double>(limit_bytes) / 1e6));
  }
  bytes = as_utf8(std::move(bytes));
  if (bytes.find('\0') != std::string::npos) {
    throw InputError(path.string() + " is not a text file; save it as UTF-8");
  }
  std::string text;
  for (std::size_t i = 0; i < bytes.size(); ++i) {
    if (bytes[i] != '\r') {
      text += bytes[i];
    } else if (bytes[i + 1] != '\n') {
      text += '\n';
    }
  }
  return text;
}

void write_file(const Path& path, std::string_view content) {
  const Descriptor file(open(path.c_str(), O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666));
  ssize_t count = file.get() < 0 ? -1 : 0;
  while (count >= 0 && !content.empty()) {
    count = write(file.get(), content.data(), content.size());
    if (count > 0) content.remove_prefix(static_cast<std::size_t>(count));
  }
  if (count < 0) throw InputError("cannot write " + path.string() + ": " + std::strerror(errno));
}

std::string hash_text(std::string_view text) {
  return hex(XXH3_128bits(text.data(), text.size()));
}

std::uint64_t seed_of(std::string_view text) {
  return XXH3_64bits(text.data(), text.size());
}

std::string hash_file(const Path& path) {
  const std::unique_ptr<XXH3_state_t, decltype(&XXH3_freeState)> state(XXH3_createState(),
                                                                       XXH3_freeState);
  XXH3_128bits_reset(state.get());
  const bool was_read = read_pieces(path, [&](std::string_view piece) {
    return XXH3_128bits_update(state.get(), piece.data(), piece.size()) == XXH_OK;
  });
  return was_read ? hex(XXH3_128bits_digest(state.get())) : "";
}

Descriptor lock_file(const Path& path) {
  std::error_code failure;
  std::filesystem::create_directories(path.parent_path(), failure);
  Descriptor lock(open(path.c_str(), O_RDWR | O_CREAT | O_CLOEXEC, 0666));
  if (lock.get() < 0) {
    throw InputError("cannot write " + path.string() + ": " +
                     (failure ? failure.message() : std::strerror(errno)) +
                     "; set OPDIFF_CACHE to a folder you can write");
  }
  for (bool announced = false; flock(lock.get(), LOCK_EX | LOCK_NB) != 0; announced = true) {
    if (errno != EWOULDBLOCK) checked(-1, "cannot lock " + path.string());
    if (!announced) log_info("waiting for another opdiff that holds " + path.string());
    throw_if_interrupted();
    usleep(50'000);
  }
  return lock;
}

}  // namespace opdiff
