#include "operators/sdk/own_process.hpp"

#include <dlfcn.h>
#include <link.h>
#include <sched.h>
#include <unistd.h>

#include <filesystem>

#include "operators/core/text.hpp"
#include "operators/sdk/backend.hpp"

namespace opdiff {
namespace {

int add_loaded_file(dl_phdr_info* object, std::size_t /*size*/, void* files) {
  // The executable has no name here, and the vDSO no path.
  const std::string_view name = object->dlpi_name;
  std::error_code failure;
  const auto path = std::filesystem::canonical(name.empty() ? "/proc/self/exe" : name, failure);
  if (!failure) static_cast<std::vector<std::string>*>(files)->push_back(path);
  return 0;
}

}  // namespace

std::vector<std::string> loaded_files() {
  std::vector<std::string> files;
  dl_iterate_phdr(add_loaded_file, &files);
  return files;
}

std::vector<pid_t> thread_ids() {
  std::vector<pid_t> threads;
  std::error_code ignored;
  for (const auto& task : std::filesystem::directory_iterator("/proc/self/task", ignored)) {
    if (const auto id = parse_integer(task.path().filename().string()))
      threads.push_back(static_cast<pid_t>(*id));
  }
  return threads;
}

std::vector<int> cpus_of(pid_t thread) {
  cpu_set_t mask{};
  sched_getaffinity(thread, sizeof mask, &mask);
  std::vector<int> cpus;
  for (int cpu = 0; cpu < CPU_SETSIZE; ++cpu) {
    if (CPU_ISSET(cpu, &mask)) cpus.push_back(cpu);
  }
  return cpus;
}

void pin_helper_threads() {
  const std::vector<int> cpus = cpus_of(getpid());
  std::size_t helpers = 0;
  for (const pid_t thread : thread_ids()) {
    if (thread == getpid() || cpus.size() < 2) continue;
    cpu_set_t mask{};
    CPU_SET(cpus[1 + helpers++ % (cpus.size() - 1)], &mask);
    sched_setaffinity(thread, sizeof mask, &mask);
  }
}

void return_to_first_cpu() {
  cpu_set_t whole{};
  cpu_set_t first{};
  if (sched_getaffinity(0, sizeof whole, &whole) != 0) return;
  CPU_SET(cpus_of(0).front(), &first);
  if (CPU_ISSET(sched_getcpu(), &first)) return;
  sched_setaffinity(0, sizeof first, &first);
  sched_setaffinity(0, sizeof whole, &whole);
}

SharedLibrary::SharedLibrary(const std::string& path) : handle_(dlopen(path.c_str(), RTLD_LAZY)) {
  if (handle_ == nullptr) {
    throw Unsupported(std::string("cannot load ") + dlerror() +
                      "; name a shared library, and install what it needs");
  }
  path_ = std::filesystem::canonical(path);
}

void SharedLibrary::require_no_rival(const std::string& symbol) const {
  const void* own = find_symbol(symbol);
  const void* global = dlsym(RTLD_DEFAULT, symbol.c_str());
  Dl_info rival{};
  if (own == nullptr || own == global || dladdr(global, &rival) == 0) return;
  throw Unsupported(std::string("its worker loaded ") + rival.dli_fname + " before " + path_ +
                    "; check LD_PRELOAD");
}

void* SharedLibrary::find_symbol(const std::string& name) const {
  return dlsym(handle_, name.c_str());
}

}  // namespace opdiff
