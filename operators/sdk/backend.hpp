#pragma once

// A worker is a process that holds one build of a library and times calls in it for opdiff, the
// coordinator. A C++ worker implements the Backend interface of this file, and its main() hands
// that to serve().

#include <cstdint>
#include <memory>
#include <optional>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

#include "operators/core/operator.hpp"
#include "operators/sdk/protocol.hpp"

namespace opdiff {

// Thrown by prepare() for what the library cannot do. Any other exception marks the row `failed`.
struct Unsupported : std::runtime_error {
  using std::runtime_error::runtime_error;
};

// Page-aligned host memory that the coordinator owns. Writing to an input is a crash.
struct Tensor {
  TensorSpec spec;
  void* data = nullptr;

  template <typename Element>
  Element* as() const {
    return static_cast<Element*>(data);
  }
  float* floats() const { return as<float>(); }
};

// A backward call's inputs are the forward ones, then "grad_output"; its outputs are
// "grad_<input>".
struct Call {
  std::string op;
  Pass pass = Pass::forward;
  Params params;  // complete: with defaults and derived shapes
  std::string device;
  std::vector<Tensor> inputs;
  std::vector<Tensor> outputs;

  std::vector<Tensor> tensors() const;  // the inputs, then the outputs
  // Gives the first input's type. Other tensors can differ, and each has its own in `spec.type`.
  ElementType type() const { return inputs.front().spec.type; }
  bool is_inference() const { return params.is("mode", "inference"); }
};

// Throws Unsupported unless each tensor is row-major and of one of these types. A tensor may also
// have the accumulator type of the first input, as BatchNorm's f32 statistics do beside bf16 data.
void require_plain(const Call& call, const std::vector<ElementType>& types = {ElementType::f32});

// Prepared is a call that is ready to be timed: everything has been created and allocated.
class Prepared {
 public:
  Prepared() = default;
  Prepared(const Prepared&) = delete;
  Prepared& operator=(const Prepared&) = delete;
  virtual ~Prepared() = default;

  // Makes one call. It must write every output, and not return before that is done.
  virtual void run() = 0;

  // The library's name for the implementation it chose. By default there is none.
  virtual std::string kernel() const { return {}; }

  // Whether the call makes progress only while this process runs: it neither sleeps nor waits for a
  // device. Then a long call is timed in slices, which takes far fewer rounds.
  virtual bool stops_with_process() const { return false; }

  // For a backend that computes on copies of the tensors: upload() brings the inputs in and
  // download() the outputs back. By default there are no copies.
  virtual bool copies_tensors() const { return false; }
  virtual void upload() {}
  virtual void download() {}
  // These replace upload() and download() around the call that is checked. The coordinator fills
  // the outputs, and a guard behind each, with a poison value. Copying both in and out lets it see
  // an element that was not written, or a write past the end.
  virtual void upload_for_check() { upload(); }
  virtual void download_for_check() { download(); }

  // In training, the inputs change between calls. refresh() reads them again, redoes whatever was
  // computed from them beforehand, and returns true. By default it returns false, and the call is
  // prepared anew.
  virtual bool refresh() { return false; }

  // Makes that many calls and gives their time on the device's own clock, for `--timing kernel`.
  // By default there is no such clock, and the host's is used.
  virtual std::optional<std::int64_t> run_on_device_clock_ns(std::int64_t /*calls*/) {
    return std::nullopt;
  }

  // For `--cold`: evicts the backend's own buffers. The SDK evicts the call's tensors.
  virtual void evict_from_caches() {}

  // For an algorithm that magnifies rounding errors by design, such as Winograd's: the factor on
  // the tolerance. By default it is 1.
  virtual double error_growth() const { return 1; }

  // The device's memory that the call needs beside its tensors. By default there is no device.
  virtual std::optional<std::int64_t> device_bytes() const { return std::nullopt; }

  // Why the times of this call mean less than usual. By default nothing is known.
  virtual std::string disturbance() const { return {}; }
};

struct BuildIdentity {
  std::string backend;
  std::string version = {};
  std::string library = {};  // the file that was loaded
  int threads = 1;
  NamedTexts details = {};         // such as the instruction set and the OpenMP runtime
  std::int64_t least_tick_ns = 0;  // a device clock's resolution, if coarser than the host's
  WorkerTraits traits = {};
};

class Backend {
 public:
  Backend() = default;
  Backend(const Backend&) = delete;
  Backend& operator=(const Backend&) = delete;
  virtual ~Backend() = default;

  // Whether the process, as it is before identify(), may be forked: it has started no thread and
  // opened no device. That saves loading the library for each row's check. By default it may not.
  virtual bool can_fork() const { return false; }

  virtual BuildIdentity identify() = 0;

  // A backward call gets no forward results: compute here whatever it needs of them.
  virtual std::unique_ptr<Prepared> prepare(const Call& call) = 0;

  // Whether prepare() looks at its tensors' types and orders. By default it gets only row-major
  // f32, and all else is `unsupported`.
  virtual bool takes_any_tensors() const { return false; }

  // The attributes that prepare() looks at, each as in "matmul.post_ops", or "*" for all. By
  // default there are none, and a case that sets one is `unsupported`.
  virtual std::vector<std::string> attributes() const { return {}; }

  // By default the calls are prepared one by one and run in order.
  virtual std::unique_ptr<Prepared> prepare_list(const std::vector<Call>& calls);

  // Gets sleeping threads running before a timed batch. By default it does nothing.
  virtual void wake_threads() {}

  // What disturbed the batches just timed, such as throttling. By default nothing is known.
  virtual std::string disturbance() { return {}; }

  // Operators that the registry lacks. By default there are none.
  virtual std::vector<Operator> own_operators() { return {}; }
};

// Answers the coordinator until it hangs up, and returns the process's exit code.
int serve(Backend& backend);

// The device that the user chose for this build. A call of a list may name another.
std::string build_device();

// The real path of the file that holds this code or data.
std::string file_holding(const void* address);

void evict_from_caches(const void* data, std::size_t bytes);

}  // namespace opdiff
