#include "harness/builds/native_worker.hpp"

#include <algorithm>
#include <cstdlib>

#include "harness/system/log.hpp"
#include "harness/system/process.hpp"
#include "operators/core/error.hpp"
#include "operators/core/text.hpp"

namespace opdiff {
namespace {

constexpr const char* kCompilerRemedy = "install g++ 11 or later, or set CXX to a C++20 compiler";

struct Compiler {
  std::vector<std::string> command;
  std::string version;
};

Compiler find_compiler() {
  Compiler compiler;
  const char* chosen = std::getenv("CXX");
  compiler.command = split(trim(chosen == nullptr ? "" : chosen), ' ');
  std::erase(compiler.command, "");
  for (const char* name : {"c++", "g++", "clang++"}) {
    if (compiler.command.empty() && find_on_path(name)) compiler.command = {name};
  }
  if (compiler.command.empty()) {
    throw InputError(std::string("its worker needs a compiler; ") + kCompilerRemedy);
  }
  std::vector<std::string> query = compiler.command;
  query.emplace_back("--version");
  const std::string output = run_tool({query}).output;
  compiler.version = output.substr(0, output.find('\n'));
  return compiler;
}

std::vector<Path> files_in(const std::vector<Path>& directories) {
  std::vector<Path> files;
  for (const Path& directory : directories) {
    std::error_code ignored;
    for (const auto& entry : std::filesystem::directory_iterator(directory, ignored)) {
      if (entry.is_regular_file()) files.push_back(entry.path());
    }
  }
  std::sort(files.begin(), files.end());
  return files;
}

std::vector<std::string> library_flags(const NativeLibrary& native) {
  std::vector<std::string> flags;
  for (const Path& directory : native.include_directories) {
    // Naming it would put it before the compiler's own headers, which breaks their #include_next.
    if (directory != "/usr/include") flags.insert(flags.end(), {"-isystem", directory});
  }
  // An RPATH, unlike a RUNPATH, outranks LD_LIBRARY_PATH and serves the library's own dependencies.
  // A conda release needs a newer libstdc++ than the linker sees, and brings it along.
  flags.insert(flags.end(),
               {native.library, "-Xlinker", "-rpath", "-Xlinker", native.library.parent_path(),
                "-Wl,--disable-new-dtags,--allow-shlib-undefined", "-ldl", "-pthread"});
  return flags;
}

}  // namespace

Path compile_worker(const std::string& build_name, const NativeLibrary& native) {
  const Path root = data_directory();
  const Path operators = root / "operators";
  const std::vector<Path> sources =
      files_in({operators / "core", operators / "sdk", operators / "backends" / native.backend});
  const Compiler compiler = find_compiler();
  std::vector<std::string> command = compiler.command;
  command.insert(command.end(), {"-std=c++20", "-O2"});
  const std::vector<std::string> flags = library_flags(native);

  std::string key = compiler.version + join(command, " ") + join(flags, " ");
  for (const auto& files : {sources, files_in(native.header_directories)}) {
    for (const Path& file : files) key += file.filename().string() + hash_file(file);
  }
  const Path directory =
      cache_directory() / "workers" / (native.backend + "-" + hash_text(key).substr(0, 16));
  Path worker = directory / "worker";
  std::error_code ignored;
  if (std::filesystem::exists(worker, ignored)) return worker;
  const Descriptor lock = lock_file(directory / "lock");
  if (std::filesystem::exists(worker)) return worker;

  log_info("compiling the worker for " + build_name + " (once)");
  // As one unit the standard headers are read once, which is several times quicker.
  std::string unit;
  for (const Path& file : sources) {
    if (file.extension() != ".cpp") continue;
    unit += "#include \"" + file.lexically_relative(root).string() + "\"\n";
  }
  write_file(directory / "worker.cpp", unit);
  command.insert(command.end(),
                 {"-I", root, directory / "worker.cpp", "-o", directory / "partial"});
  command.insert(command.end(), flags.begin(), flags.end());
  const ToolResult result = run_tool({command});
  if (result.exit_code != 0) {
    write_file(directory / "compile.log", result.output);
    throw InputError("its worker does not compile with " + compiler.version +
                     "; the whole log is " + (directory / "compile.log").string() +
                     last_lines(result.output, 6));
  }
  std::filesystem::rename(directory / "partial", worker);
  return worker;
}

Condition diagnose_compiler() {
  try {
    return {"compiler", find_compiler().version};
  } catch (const InputError&) {
    return {"compiler", "not found", kCompilerRemedy};
  }
}

}  // namespace opdiff
