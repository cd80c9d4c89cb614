// The worker for NVIDIA's cuDNN and cuBLAS.

#include <algorithm>
#include <map>

#include "operators/backends/cuda/call_builder.hpp"
#include "operators/backends/cuda/nvml.hpp"
#include "operators/core/text.hpp"

namespace opdiff::cuda {
namespace {

// The resolution that NVIDIA documents for events.
constexpr std::int64_t kEventTickNs = 500;

template <typename Query>
std::string library_version(Query query) {
  std::vector<std::string> parts;
  for (const libraryPropertyType part : {MAJOR_VERSION, MINOR_VERSION, PATCH_LEVEL}) {
    int number = 0;
    check(query(part, &number), "tell its version");
    parts.push_back(std::to_string(number));
  }
  return join(parts, ".");
}

std::string cuda_version(cudaError_t (*query)(int*)) {
  int number = 0;
  check(query(&number), "tell its version");
  return std::to_string(number / 1000) + "." + std::to_string(number % 1000 / 10);
}

int device_count() {
  int count = 0;
  const cudaError_t status = cudaGetDeviceCount(&count);
  if (status == cudaErrorInsufficientDriver) {
    throw Unsupported("there is no NVIDIA driver that is new enough for CUDA " +
                      std::to_string(CUDART_VERSION / 1000) +
                      "; install one, or set CUDA_HOME to an older toolkit");
  }
  if (status == cudaErrorNoDevice)
    throw Unsupported("CUDA finds no GPU; check nvidia-smi and CUDA_VISIBLE_DEVICES");
  check(status, "count the GPUs");
  return count;
}

// The one thing that runs on the host: joining the results of several GPUs.
void add_host_sum(Plan& plan, const Call& call) {
  if (call.op != "add_n" || call.pass != Pass::forward) {
    throw Unsupported("on cpu the cuda backend runs only add_n's forward pass");
  }
  require_plain(call);
  std::vector<const float*> terms;
  terms.reserve(call.inputs.size());
  for (const Tensor& input : call.inputs) terms.push_back(plan.input_on(nullptr, input));
  float* sum = plan.output_on(nullptr, call.outputs.at(0));
  const auto add_up = [terms, sum, count = element_count(call.outputs[0].spec)] {
    std::copy_n(terms.at(0), count, sum);
    for (std::size_t i = 1; i < terms.size(); ++i)
      std::transform(sum, sum + count, terms[i], sum, std::plus<>());
  };
  plan.add(nullptr, "host:add_n", add_up, true);
}

class CudaBackend : public Backend {
 public:
  bool takes_any_tensors() const override { return true; }
  std::unique_ptr<Prepared> prepare(const Call& call) override { return prepare_list({call}); }

  BuildIdentity identify() override {
    const Device& device = device_named(build_device());
    // cuDNN loads its sub-libraries on first use. Making a descriptor loads one now, so that
    // `hello` lists it among the loaded files.
    make_owned("make a descriptor", cudnnCreatePoolingDescriptor, cudnnDestroyPoolingDescriptor);
    cudaDeviceProp properties{};
    check(cudaGetDeviceProperties(&properties, device.ordinal()), "describe the GPU");
    const std::string cudnn = library_version(cudnnGetProperty);
    const std::string cublas = library_version(cublasLtGetProperty);
    BuildIdentity identity{
        .backend = "cuda",
        .version = "cudnn=" + cudnn + ",cublas=" + cublas,
        .library = file_holding(reinterpret_cast<const void*>(cudnnGetProperty)),
        .details = {{"gpu", properties.name},
                    {"compute_capability",
                     std::to_string(properties.major) + "." + std::to_string(properties.minor)},
                    {"cuda_runtime", cuda_version(cudaRuntimeGetVersion)},
                    {"cuda_driver", cuda_version(cudaDriverGetVersion)}},
        .least_tick_ns = kEventTickNs,
        .traits = {.starts_serially = true, .copies_tensors = true}};
    // An idle GPU lowers its clocks, so they are read again while it spins in a hold.
    NamedTexts details = driver_details(device.bus_address());
    device.held_time_ns([&] { details = driver_details(device.bus_address()); });
    identity.details.insert(identity.details.end(), details.begin(), details.end());
    return identity;
  }

  std::unique_ptr<Prepared> prepare_list(const std::vector<Call>& calls) override {
    auto plan = std::make_unique<Plan>();
    for (const Call& call : calls) {
      call.device == "cpu" ? add_host_sum(*plan, call)
                           : add_call(*plan, device_named(call.device), call);
    }
    return plan;
  }

  // The other side's worker used the GPU last. An empty launch pays for the context switch before
  // the clock starts.
  void wake_threads() override {
    for (const auto& [ordinal, device] : devices_) {
      watch_throttling(device.bus_address());
      if (!device.held_time_ns([] {})) device.time_ns([] {});
    }
  }

  std::string disturbance() override {
    std::vector<std::string> causes;
    for (const auto& [ordinal, device] : devices_) {
      if (const std::string cause = take_throttling(device.bus_address()); !cause.empty())
        causes.push_back("cuda:" + std::to_string(ordinal) + " was " + cause);
    }
    return join(causes, "; ");
  }

 private:
  // The name is "cuda" or "cuda:N". A device's context is made on first use.
  Device& device_named(const std::string& name) {
    const auto ordinal = name == "cuda"              ? 0
                         : name.starts_with("cuda:") ? parse_integer(name.substr(5))
                                                     : std::nullopt;
    if (!ordinal || *ordinal < 0) throw Unsupported("cuda runs on cuda:N, not on " + name);
    const int count = device_count();
    if (*ordinal >= count) {
      throw Unsupported("there is no " + name +
                        "; the last GPU here is cuda:" + std::to_string(count - 1));
    }
    return devices_.try_emplace(static_cast<int>(*ordinal), static_cast<int>(*ordinal))
        .first->second;
  }

  std::map<int, Device> devices_;
};

}  // namespace
}  // namespace opdiff::cuda

int main() {
  opdiff::cuda::CudaBackend backend;
  return opdiff::serve(backend);
}
