#include "harness/workers/proof.hpp"

#include <algorithm>
#include <array>
#include <set>

#include "harness/builds/places.hpp"
#include "harness/builds/releases.hpp"
#include "harness/model/units.hpp"
#include "harness/workers/environment.hpp"
#include "harness/workers/gpu_files.hpp"
#include "operators/core/error.hpp"
#include "operators/core/text.hpp"

namespace opdiff {
namespace {

std::pair<std::string, std::string> split_assignment(const std::string& text) {
  const auto equals = std::min(text.find('='), text.size());
  return {text.substr(0, equals), text.substr(std::min(equals + 1, text.size()))};
}

// Only variables known to steer libraries are inherited into the record: others may hold secrets.
NamedTexts recorded_environment(const Build& build, const std::vector<int>& cpus) {
  constexpr std::array kPrefixes = {
      "DNNL_",     "ONEDNN_", "OMP_",      "GOMP_",       "KMP_",       "MKL_",
      "OPENBLAS_", "MALLOC_", "GLIBC_TUN", "TBB_",        "LD_PRELOAD", "LD_LIBRARY_PATH",
      "CUDA_",     "CUDNN_",  "CUBLAS",    "NVIDIA_TF32", "GOTO_",      "BLIS_",
      "MXNET_",    "MKLDNN_", "ATEN_",     "PYTORCH_",    "FLAGS_",     "TF_ENABLE_",
      "TF_NUM_",   "TF_XLA_", "TF_CUDNN_", "PYTHONPATH"};
  std::map<std::string, std::string> variables;
  for (char** entry = environ; *entry != nullptr; ++entry) {
    const std::string text = *entry;
    if (std::ranges::any_of(kPrefixes,
                            [&](const char* prefix) { return text.starts_with(prefix); })) {
      variables.insert(split_assignment(text));
    }
  }
  for (const auto& [name, value] : worker_environment(build, cpus)) variables[name] = value;
  variables.erase(kProtocolVariable);
  variables.erase(kForkVariable);
  variables.erase(kDeviceVariable);
  return {variables.begin(), variables.end()};
}

std::filesystem::file_time_type modified_time(const Path& file) {
  std::error_code ignored;
  return std::filesystem::last_write_time(file, ignored);
}

const Path& main_file(const Build& build) {
  return build.library.empty() ? build.worker : build.library;
}

// An upgrade of the system changes such a file under both sides alike.
bool is_systems_file(const std::string& file, const BuildRecord& record) {
  return (file.starts_with("/usr/lib") || file.starts_with("/lib")) && file != record.library;
}

// A row's first round runs whatever the budget, and has some eight batches with their warm-ups.
void require_fine_clock(double tick_ns, const Settings& settings) {
  const double limit_ns =
      std::min(settings.timeout_ns, settings.budget_ns.value_or(8 * settings.timeout_ns) / 8);
  if (kBatchTicks * tick_ns <= std::max(limit_ns, 100 * kMillisecondNs)) return;
  throw InputError("its worker's clock moves in steps of " + format_time(tick_ns) +
                   " (tick_ns), and a batch must last 1,000 of them; use a finer clock, or raise " +
                   "--timeout and --budget");
}

Message first_hello(const Build& build, Worker& worker, std::vector<Descriptor>& gpu_files) {
  try {
    const std::unique_ptr<Worker> child = worker.is_parent() ? worker.fork() : nullptr;
    Worker& serving = child ? *child : worker;
    Message hello = serving.hello();
    gpu_files = hold_gpu_files(serving.pid());
    return hello;
  } catch (const WorkerFault& fault) {
    if (fault.kind == FaultKind::unsupported) throw InputError(fault.what());
    if (!files_of(build.spec.workload).empty())
      throw InputError(std::string("the script or model did not load: ") + fault.what());
    throw InputError(
        std::string("its worker did not start: ") + fault.what() +
        (build.spec.backend == "worker"
             ? ". A worker must greet on descriptor 3, as opdiff::serve() does (docs/protocol.md)"
             : ". Check its environment and that the library's dependencies are installed"));
  }
}

void require_libraries(const Build& build, const std::vector<std::string>& loaded) {
  for (const Path& library : build.further_libraries) {
    const Path expected = std::filesystem::canonical(library);
    std::vector<std::string> namesakes;
    std::ranges::copy_if(loaded, std::back_inserter(namesakes), [&](const std::string& file) {
      return library_stem(file) == library_stem(expected);
    });
    if (namesakes == std::vector{expected.string()}) continue;
    throw InputError("its worker loaded " +
                     (namesakes.empty() ? "nothing" : join(namesakes, " and ")) + " for " +
                     expected.string() + "; check LD_PRELOAD and LD_LIBRARY_PATH");
  }
}

void require_expected(const Build& build, const BuildRecord& record, const Message& hello) {
  if (hello.integer("protocol") != kProtocolVersion) {
    throw InputError("its worker speaks protocol " + hello.text("protocol") + " and this opdiff " +
                     std::to_string(kProtocolVersion) + "; upgrade the older of the two");
  }
  if (!build.library.empty() && record.library != build.library) {
    throw InputError("its worker loaded " + in_quotes(record.library) + ", not " +
                     build.library.string() + "; check LD_PRELOAD and LD_LIBRARY_PATH");
  }
  if (build.must_report_backend && record.backend != build.spec.backend) {
    throw InputError(record.library + " is not " + build.spec.backend + "; name it as blas:PATH");
  }
  require_libraries(build, hello.every("file"));
  if (build.reports_release_version && !build.spec.version.empty() &&
      !is_same_version(record.version, build.spec.version)) {
    throw InputError(record.library + " says that it is version " + record.version +
                     "; delete its folder, and the release is installed again");
  }
}

ProvenBuild read_hello(const Build& build, const std::vector<int>& cpus, const Message& hello,
                       FileHashes& hashes) {
  BuildRecord record;
  record.name = build.spec.name;
  record.backend = hello.find("backend").value_or(build.spec.backend);
  record.version = hello.find("version").value_or("");
  record.library = hello.find("library").value_or("");
  record.device = build.spec.device;
  record.threads = static_cast<int>(parse_integer(hello.find("threads").value_or("")).value_or(1));
  record.environment = recorded_environment(build, cpus);
  require_expected(build, record, hello);

  if (const auto& git = build.spec.git)
    record.details = {{"git_commit", git->commit.hash}, {"git_subject", git->commit.subject}};
  for (const std::string& detail : hello.every("detail")) {
    record.details.push_back(split_assignment(detail));
  }
  for (const std::string& package : hello.every("package"))
    record.packages.push_back(split_assignment(package));
  if (hello.find("mask"))
    record.details.emplace_back("thread_cpus", join(hello.every("mask"), " "));
  ProvenBuild proven{build, record, hello.every("operator"), tick_ns_of(hello),
                     modified_time(main_file(build))};
  for (const std::string& file : hello.every("file")) {
    std::error_code ignored;
    if (!std::filesystem::is_regular_file(file, ignored)) continue;
    const auto modified = modified_time(file);
    if (!hashes.contains(file)) hashes[file] = hash_file(file);
    proven.record.file_hashes.emplace_back(file, hashes[file]);
    if (!is_systems_file(file, record)) proven.loaded[file] = {modified, hashes[file]};
  }
  return proven;
}

// Returns the first file that has other bytes than the first worker loaded, or an empty text.
std::string rebuilt_file(const ProvenBuild& proven, const Message& hello) {
  for (const std::string& file : hello.every("file")) {
    const auto first = proven.loaded.find(file);
    if (first != proven.loaded.end() && modified_time(file) != first->second.modified &&
        hash_file(file) != first->second.hash)
      return file;
  }
  const Path& file = main_file(proven.build);
  return modified_time(file) == proven.modified ? "" : file.string();
}

}  // namespace

ProvenBuild prove_build(const Build& build, Worker& worker, const std::vector<int>& cpus,
                        const Settings& settings, FileHashes& hashes) {
  const auto gpu_files = std::make_shared<std::vector<Descriptor>>();
  const Message hello = first_hello(build, worker, *gpu_files);
  worker.pause();
  ProvenBuild proven = read_hello(build, cpus, hello, hashes);
  require_fine_clock(proven.tick_ns, settings);
  proven.gpu_files = gpu_files;
  proven.profiles_kernels = hello.find("profiles_kernels") == "1";
  proven.traits = traits_from(hello);
  proven.forks = worker.is_parent();
  proven.lists_rows = !proven.forks && hello.find("lists") == "1";
  return proven;
}

std::string identity_of(const ProvenBuild& proven) {
  const BuildSpec& spec = proven.build.spec;
  // Shards may run on several GPUs of one machine.
  std::set<std::string> parts = {"device " + spec.device.substr(0, spec.device.find(':'))};
  for (const auto& [name, value] : spec.environment) parts.insert(join({name, value}, "="));
  for (const auto& [name, version] : spec.git ? NamedTexts() : proven.record.packages)
    parts.insert(join({name, version}, "=="));
  if (spec.git) {
    // Two machines' compilers seldom give the same bytes.
    parts.insert({spec.git->commit.hash, spec.git->entry.command, spec.git->entry.build});
  } else if (spec.backend == "worker") {
    parts.insert(hash_file(proven.build.worker));
  }
  for (const auto& [file, hash] : spec.git ? NamedTexts() : proven.record.file_hashes) {
    const bool is_incidental = is_systems_file(file, proven.record) ||
                               file == std::filesystem::weakly_canonical(proven.build.worker);
    if (!is_incidental || file == proven.record.library) parts.insert(hash);
  }
  return hash_text(join({parts.begin(), parts.end()}, "\n"));
}

void require_unchanged(const ProvenBuild& proven, const Message& hello) {
  const std::string file = rebuilt_file(proven, hello);
  if (file.empty() && hello.find("version").value_or("") == proven.record.version &&
      hello.find("library").value_or("") == proven.record.library)
    return;
  throw InputError("build " + in_quotes(proven.record.name) + (file.empty() ? "" : ": " + file) +
                   " changed during the run; run again once it is rebuilt. 'opdiff report' " +
                   "shows the rounds so far");
}

}  // namespace opdiff
