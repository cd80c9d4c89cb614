#include "harness/training/idx_file.hpp"

#include <fmt/format.h>
#include <zlib.h>

#include <cstring>
#include <memory>

#include "operators/core/error.hpp"

namespace opdiff {
namespace {

constexpr double kMostBytes = 2e9;
constexpr std::size_t kPieceBytes = 1'000'000;
constexpr std::uint8_t kUnsignedByte = 0x08;

// It grows as the bytes arrive, so that a header's claim alone takes no memory.
std::vector<std::uint8_t> read_bytes(const Path& path, gzFile file, std::size_t count) {
  std::vector<std::uint8_t> bytes;
  while (bytes.size() < count) {
    const std::size_t piece = std::min(kPieceBytes, count - bytes.size());
    bytes.resize(bytes.size() + piece);
    if (gzfread(&bytes[bytes.size() - piece], 1, piece, file) != piece)
      throw InputError(path.string() + " is cut short or damaged; fetch it again");
  }
  return bytes;
}

}  // namespace

IdxArray read_idx(const Path& path, std::size_t rank) {
  const std::unique_ptr<gzFile_s, int (*)(gzFile)> file(gzopen(path.c_str(), "rbe"), gzclose);
  if (!file) throw InputError("cannot read " + path.string() + ": " + std::strerror(errno));
  const std::vector<std::uint8_t> magic = {0, 0, kUnsignedByte, static_cast<std::uint8_t>(rank)};
  if (read_bytes(path, file.get(), magic.size()) != magic) {
    throw InputError(fmt::format(
        "{} does not hold {} in MNIST's format, which starts with the bytes 00 00 08 0{}; check "
        "that it is the right file, and not a download page or an archive",
        path.string(), rank == 1 ? "labels" : "images", rank));
  }
  IdxArray array;
  double count = 1;
  for (std::size_t axis = 0; axis < rank; ++axis) {
    std::int64_t extent = 0;
    for (const std::uint8_t byte : read_bytes(path, file.get(), 4)) extent = extent * 256 + byte;
    array.shape.push_back(extent);
    count *= static_cast<double>(extent);
  }
  if (count == 0) throw InputError(path.string() + " holds no images or labels; name other data");
  if (count > kMostBytes)
    throw InputError(path.string() + " is past the limit of 2 GB, unpacked; use a part of it");
  array.bytes = read_bytes(path, file.get(), static_cast<std::size_t>(count));
  // gzip's checksum comes last.
  int status = Z_OK;
  const bool goes_on = gzgetc(file.get()) >= 0;
  gzerror(file.get(), &status);
  if (goes_on || status != Z_OK) {
    throw InputError(path.string() + (goes_on ? " is longer than its header says" : " is damaged") +
                     "; fetch it again");
  }
  return array;
}

}  // namespace opdiff
