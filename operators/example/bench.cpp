// A worker for a small library of plain loops. Copy it, and call your own library instead.
#include <algorithm>
#include <opdiff/worker.hpp>

namespace {

// The library under test.

void multiply(const float* a, const float* b, float* c, std::int64_t m, std::int64_t n,
              std::int64_t k) {
  std::fill_n(c, m * n, 0.0F);
  for (std::int64_t i = 0; i < m; ++i) {
    for (std::int64_t p = 0; p < k; ++p) {
      for (std::int64_t j = 0; j < n; ++j) c[i * n + j] += a[i * k + p] * b[p * n + j];
    }
  }
}

void multiply_elements(const float* a, const float* b, float* c, std::size_t count) {
  for (std::size_t i = 0; i < count; ++i) c[i] = a[i] * b[i];
}

// One f32 accumulator: 'opdiff measure worker:bench --suite reduction' shows what that costs.
float add_up(const float* x, std::size_t count) {
  float sum = 0;
  for (std::size_t i = 0; i < count; ++i) sum += x[i];
  return sum;
}

void clip(const float* x, float* y, std::size_t count, float limit) {
  for (std::size_t i = 0; i < count; ++i) y[i] = std::clamp(x[i], -limit, limit);
}

// One function for each operator and pass. It reads the call and allocates what it needs, and
// only the lambda that it returns is timed.

using opdiff::Call;
using opdiff::Kernel;

Kernel dot_forward(const Call& call) {
  // What the library cannot do is refused, and its row says why.
  if (call.params.flag("transpose_a") || call.params.flag("transpose_b"))
    throw opdiff::Unsupported("mylib has no transposes");
  const opdiff::Product product = opdiff::dot_products(call.params, call.pass).front();
  // Tensors are dense, row-major and f32. Inputs come in the order that 'opdiff list ops' shows.
  return {"loops", [=] {
            multiply(call.inputs[0].floats(), call.inputs[1].floats(), call.outputs[0].floats(),
                     product.m, product.n, product.k);
          }};
}

std::size_t equal_count(const Call& call) {
  if (call.params.shape("lhs") != call.params.shape("rhs"))
    throw opdiff::Unsupported("mylib does not broadcast");
  return opdiff::element_count(call.inputs[0].spec);
}

Kernel multiply_forward(const Call& call) {
  return {"loop", [=, count = equal_count(call)] {
            multiply_elements(call.inputs[0].floats(), call.inputs[1].floats(),
                              call.outputs[0].floats(), count);
          }};
}

// A backward call gets the output's gradient as its last input, and writes each input's gradient.
Kernel multiply_backward(const Call& call) {
  return {
      "loop", [=, count = equal_count(call)] {
        const float* grad_output = call.inputs.back().floats();
        multiply_elements(grad_output, call.inputs[1].floats(), call.outputs[0].floats(), count);
        multiply_elements(grad_output, call.inputs[0].floats(), call.outputs[1].floats(), count);
      }};
}

Kernel sum_forward(const Call& call) {
  if (call.params.has("axis")) throw opdiff::Unsupported("mylib sums only over all axes");
  const std::size_t count = opdiff::element_count(call.inputs[0].spec);
  return {"serial loop",
          [=] { *call.outputs[0].floats() = add_up(call.inputs[0].floats(), count); }};
}

// An operator that opdiff does not know states its tensors and its work. It has no reference, so
// new is checked against base.
opdiff::Signature describe_clip(opdiff::Params& params) {
  if (params.real("limit") < 0) throw opdiff::ParamError("limit", "limit must be 0 or more");
  const opdiff::Shape data = params.shape("data");
  return {.inputs = {{"data", data}},
          .outputs = {{"output", data}},
          .forward = {.flops = 2.0 * static_cast<double>(opdiff::element_count(data)),
                      .tolerance = opdiff::tolerance_for(1)},
          .backward = {},
          .has_backward = false};
}

Kernel clip_forward(const Call& call) {
  const auto limit = static_cast<float>(call.params.real("limit"));
  const std::size_t count = opdiff::element_count(call.inputs[0].spec);
  return {"loop", [=] { clip(call.inputs[0].floats(), call.outputs[0].floats(), count, limit); }};
}

}  // namespace

int main() {
  using opdiff::Pass;
  opdiff::KernelSet kernels({.backend = "mylib", .version = "1.0"});
  kernels.add("dot", Pass::forward, dot_forward);
  kernels.add("broadcast_mul", Pass::forward, multiply_forward);
  kernels.add("broadcast_mul", Pass::backward, multiply_backward);
  kernels.add("sum", Pass::forward, sum_forward);
  kernels.declare(
      {.name = "clip",
       .summary = "Limits each element's size",
       .params = {{"data"}, {"limit", opdiff::ParamKind::real, opdiff::Presence::optional, "1"}},
       .describe = describe_clip});
  kernels.add("clip", Pass::forward, clip_forward);
  return opdiff::serve(kernels);
}
