#include "operators/sdk/hello.hpp"

#include <link.h>
#include <sched.h>
#include <unistd.h>

#include <filesystem>

#include "operators/core/text.hpp"
#include "operators/sdk/timing_loop.hpp"

namespace opdiff {
namespace {

int add_loaded_file(dl_phdr_info* object, std::size_t /*size*/, void* hello) {
  // The executable has no name here, and the vDSO no path.
  const std::string_view name = object->dlpi_name;
  std::error_code failure;
  const auto path = std::filesystem::canonical(name.empty() ? "/proc/self/exe" : name, failure);
  if (!failure) static_cast<Message*>(hello)->add("file", path.string());
  return 0;
}

void add_thread_masks(Message& hello) {
  std::error_code ignored;
  for (const auto& task : std::filesystem::directory_iterator("/proc/self/task", ignored)) {
    const auto thread = parse_integer(task.path().filename().string());
    cpu_set_t mask{};
    if (!thread || sched_getaffinity(static_cast<pid_t>(*thread), sizeof mask, &mask) != 0)
      continue;
    std::vector<std::string> cpus;
    for (int cpu = 0; cpu < CPU_SETSIZE; ++cpu) {
      if (CPU_ISSET(cpu, &mask)) cpus.push_back(std::to_string(cpu));
    }
    hello.add("mask", join(cpus, ","));
  }
}

}  // namespace

Message hello_message(Backend& backend) {
  const BuildIdentity identity = backend.identify();
  backend.wake_threads();  // so that there are threads to report
  Message hello{"hello"};
  hello.add("protocol", kProtocolVersion)
      .add("pid", getpid())
      .add("backend", identity.backend)
      .add("version", identity.version)
      .add("library", identity.library)
      .add("threads", identity.threads)
      .add("tick_ns", std::max(clock_tick_ns(), identity.least_tick_ns));
  for (const auto& [name, value] : identity.details) {
    hello.add("detail", std::string(name).append("=").append(value));
  }
  for (const Operator& op : backend.own_operators()) hello.add("operator", op.name);
  add_thread_masks(hello);
  dl_iterate_phdr(add_loaded_file, &hello);
  return hello;
}

}  // namespace opdiff
