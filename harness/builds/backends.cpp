#include "harness/builds/backends.hpp"

#include "harness/builds/cuda.hpp"
#include "harness/builds/onednn.hpp"
#include "harness/builds/pip.hpp"
#include "harness/builds/places.hpp"
#include "harness/builds/python_builds.hpp"
#include "harness/builds/ready_workers.hpp"
#include "harness/suites/yaml_file.hpp"
#include "operators/core/error.hpp"

namespace opdiff {
namespace {

Path reference_worker() {
  return libexec_directory() / "reference-worker";
}

std::function<Build()> locate_executable(const BuildSpec& spec, const Path& worker) {
  if (!is_executable(worker)) {
    throw InputError(worker.string() +
                     " is not an executable file; name the worker program itself");
  }
  return [=] { return Build{spec, worker, {}}; };
}

std::vector<Condition> diagnose_reference() {
  if (is_executable(reference_worker())) return {};
  return {{"worker", reference_worker().string() + " is missing", "build or install opdiff again"}};
}

std::vector<Condition> needs_nothing() {
  return {};
}

std::string every_form(const std::string& name) {
  return name + ", " + name + "@VERSION or " + name + ":PATH";
}

BackendEntry blas_entry(const std::string& name, const std::string& summary) {
  return {name,  summary,     every_form(name),
          " @:", locate_blas, [name] { return diagnose_blas(name); }};
}

BackendEntry framework_entry(const std::string& name, const std::string& summary) {
  return {name,
          summary,
          every_form(name),
          " @:",
          locate_framework,
          [name] { return diagnose_framework(name); },
          {"cpu", "cuda"},
          parse_version,
          {},
          request_python};
}

BackendEntry python_entry(const std::string& name, const std::string& summary,
                          const std::string& forms) {
  BackendEntry entry = framework_entry(name, summary);
  entry.forms = forms;
  entry.yields_its_name = true;
  entry.read_version = name == "python" ? parse_pins : parse_package_version;
  entry.diagnose = [] { return std::vector{diagnose_installer(Installer::venv)}; };
  return entry;
}

std::function<Build()> locate_gbench(const BuildSpec& spec) {
  if (!is_executable(spec.path))
    throw InputError(spec.path.string() + " is not an executable file; name the program itself");
  return [=] {
    return Build{spec, libexec_directory() / "gbench-worker", spec.path, false, {spec.path}};
  };
}

}  // namespace

const std::vector<BackendEntry>& backends() {
  static const std::vector<BackendEntry> all = {
      {"onednn", "oneDNN 2.3 and later, on the CPU", every_form("onednn"), " @:", locate_onednn,
       diagnose_onednn},
      {"cuda",
       "cuDNN and cuBLAS",
       "cuda, cuda@cudnn=VERSION,cublas=VERSION (either part) or cuda:PATH",
       " @:",
       locate_cuda,
       diagnose_cuda,
       {"cuda"},
       parse_cuda_versions,
       {"cudnn-cu13", "cublas-cu13"}},
      blas_entry("openblas", "OpenBLAS"),
      blas_entry("mkl", "Intel's MKL"),
      {"blas", "Any other library with CBLAS", "blas:PATH", ":", locate_blas, needs_nothing},
      {"mxnet", "MXNet, through its C API", every_form("mxnet"), " @:", locate_mxnet,
       [] { return diagnose_framework("mxnet"); }},
      {"mxnet-mkl", "MXNet's releases with MKL-DNN", "mxnet-mkl@VERSION", "@", locate_mxnet,
       needs_nothing},
      framework_entry("torch", "PyTorch"),
      framework_entry("tensorflow", "TensorFlow, in eager mode"),
      framework_entry("paddle", "PaddlePaddle, in dynamic mode"),
      python_entry("python", "A Python environment, for scripts and models",
                   "python, python@PACKAGE=VERSION[,PACKAGE=VERSION] or python:PATH"),
      python_entry("onnxruntime", "ONNX Runtime, for ONNX models", every_form("onnxruntime")),
      {.name = "gbench",
       .summary = "A Google Benchmark program",
       .forms = "gbench:PATH",
       .accepted_marks = ":",
       .locate = locate_gbench,
       .diagnose = needs_nothing,
       .yields_its_name = true},
      {"reference", "opdiff's own f64 loops: exact, and slow", "reference", " ",
       [](const BuildSpec& spec) { return locate_executable(spec, reference_worker()); },
       diagnose_reference},
      {"worker",
       "Your own executable that speaks the worker protocol",
       "worker:PATH",
       ":",
       [](const BuildSpec& spec) { return locate_executable(spec, spec.path); },
       needs_nothing,
       {}},
  };
  return all;
}

std::vector<std::pair<std::string, ReleaseSource>> release_sources(const BackendEntry& backend) {
  std::vector<std::pair<std::string, ReleaseSource>> sources;
  for (const std::string& name :
       backend.release_names.empty() ? std::vector{backend.name} : backend.release_names) {
    if (const auto source = find_release_source(name)) sources.emplace_back(name, *source);
  }
  return sources;
}

NamedTexts supported_operators(const std::string& backend) {
  const YAML::Node table = load_yaml(data_directory() / "operators/backends/support.yaml");
  NamedTexts operators;
  for (const auto& entry : table[backend])
    operators.emplace_back(entry.first.Scalar(), entry.second.Scalar());
  return operators;
}

}  // namespace opdiff
