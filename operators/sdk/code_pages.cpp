#include "operators/sdk/code_pages.hpp"

#include <fcntl.h>
#include <link.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <cstdint>
#include <span>
#include <vector>

namespace opdiff {
namespace {

// The bits of an entry of /proc/self/pagemap for a page that is mapped, and is still the file's.
constexpr std::uint64_t kMappedFilePage = std::uint64_t{1} << 63U | std::uint64_t{1} << 61U;
// MADV_POPULATE_WRITE, of Linux 5.14. A worker may be compiled against older headers.
constexpr int kPopulateWrite = 23;

void copy_mapped_pages(int pagemap, std::uintptr_t start, std::uintptr_t end) {
  const auto page_bytes = static_cast<std::uintptr_t>(getpagesize());
  const std::uintptr_t first_page = start / page_bytes;
  std::vector<std::uint64_t> entries((end + page_bytes - 1) / page_bytes - first_page);
  // NOLINTNEXTLINE(performance-no-int-to-ptr): the loader gives addresses as numbers.
  auto* const code = reinterpret_cast<char*>(first_page * page_bytes);
  if (pread(pagemap, entries.data(), std::span(entries).size_bytes(),
            static_cast<off_t>(first_page * sizeof(std::uint64_t))) < 0)
    return;
  const auto is_shared = [](std::uint64_t entry) {
    return (entry & kMappedFilePage) == kMappedFilePage;
  };
  const std::size_t bytes = entries.size() * page_bytes;
  if (std::ranges::none_of(entries, is_shared) ||
      mprotect(code, bytes, PROT_READ | PROT_WRITE | PROT_EXEC) != 0)
    return;
  for (auto run = std::ranges::find_if(entries, is_shared); run != entries.end();) {
    const auto run_end = std::find_if_not(run, entries.end(), is_shared);
    char* const pages = code + (run - entries.begin()) * page_bytes;
    // Unmapped first, the pages cost the other threads one interrupt, and not one each.
    madvise(pages, (run_end - run) * page_bytes, MADV_DONTNEED);
    madvise(pages, (run_end - run) * page_bytes, kPopulateWrite);
    run = std::find_if(run_end, entries.end(), is_shared);
  }
  mprotect(code, bytes, PROT_READ | PROT_EXEC);
}

int copy_segments(dl_phdr_info* file, std::size_t /*size*/, void* pagemap) {
  for (const auto& segment : std::span(file->dlpi_phdr, file->dlpi_phnum)) {
    const std::uintptr_t start = file->dlpi_addr + segment.p_vaddr;
    if (segment.p_type == PT_LOAD && segment.p_flags == (PF_R | PF_X) &&
        start != getauxval(AT_SYSINFO_EHDR))
      copy_mapped_pages(*static_cast<int*>(pagemap), start, start + segment.p_filesz);
  }
  return 0;
}

}  // namespace

void copy_touched_code() {
  int pagemap = open("/proc/self/pagemap", O_RDONLY | O_CLOEXEC);
  if (pagemap < 0) return;
  dl_iterate_phdr(copy_segments, &pagemap);
  close(pagemap);
}

}  // namespace opdiff
