// A worker whose one kernel starts PADDING_BYTES after a cache line, and is otherwise the same code
// unless its ROTATION differs.

#include <cmath>
#include <opdiff/worker.hpp>

#define AS_TEXT(number) #number
#define PADDING(bytes) ".section .text.placed,\"ax\"\n.balign 64\n.skip " AS_TEXT(bytes) "\n.text"
asm(PADDING(PADDING_BYTES));

extern "C" __attribute__((section(".text.placed"))) void rectify(const float* x, float* y,
                                                                 std::size_t count) {
  for (std::size_t i = 0; i < count; ++i) {
    const std::size_t at = (i + ROTATION) % count;
    y[at] = x[at] > 0 ? x[at] : 0;
  }
}

// Most of this one's time is spent in libm.
extern "C" __attribute__((section(".text.placed"))) void sine(const float* x, float* y,
                                                              std::size_t count) {
  for (std::size_t i = 0; i < count; ++i) y[i] = sinf(x[i]);
}

int main() {
  opdiff::KernelSet kernels({.backend = "placed", .version = "1"});
  for (const auto& [op, function] : {std::pair("relu", &rectify), std::pair("sin", &sine)}) {
    kernels.add(op, opdiff::Pass::forward, [kernel = function](const opdiff::Call& call) {
      return opdiff::Kernel{"loop", [=, count = opdiff::element_count(call.inputs[0].spec)] {
                              kernel(call.inputs[0].floats(), call.outputs[0].floats(), count);
                            }};
    });
  }
  return opdiff::serve(kernels);
}
