#include <limits>

#include "operators/backends/cuda/broadcasting.hpp"
#include "operators/backends/cuda/descriptors.hpp"
#include "operators/core/reduction.hpp"

namespace opdiff::cuda {
namespace {

std::uint32_t items_of(const Site& site) {
  return static_cast<std::uint32_t>(element_count(site.call.inputs[0].spec));
}

void build_relu(const Site& site) {
  const TensorDescriptor elements = describe_elements(site.call.type(), items_of(site));
  const auto relu = make_owned("make a descriptor", cudnnCreateActivationDescriptor,
                               cudnnDestroyActivationDescriptor);
  check(cudnnSetActivationDescriptor(relu.get(), CUDNN_ACTIVATION_RELU, CUDNN_PROPAGATE_NAN, 0),
        "describe relu");
  cudnnHandle_t cudnn = site.device.cudnn();
  const float* data = site.input(0);
  float* output = site.call.pass == Pass::forward ? site.output(0) : site.scratch(items_of(site));
  site.forward_part().add("cudnnActivationForward:relu", [=, one = site.one()] {
    check(cudnnActivationForward(cudnn, relu.get(), one, elements.get(), data, &kZero,
                                 elements.get(), output),
          "run relu");
  });
  if (site.call.pass == Pass::forward) return;
  site.add("cudnnActivationBackward:relu",
           [=, one = site.one(), grad_output = site.grad_output(), grad_data = site.output(0)] {
             check(cudnnActivationBackward(cudnn, relu.get(), one, elements.get(), output,
                                           elements.get(), grad_output, elements.get(), data,
                                           &kZero, elements.get(), grad_data),
                   "run relu backward");
           });
}

void build_sin(const Site& site) {
  site.add_kernel(
      "sin", Sine{items_of(site), site.input(0),
                  site.call.pass == Pass::forward ? nullptr : site.grad_output(), site.output(0)});
}

void build_addition(const Site& site) {
  const Shape flat = {items_of(site)};
  if (site.call.pass == Pass::backward) {
    for (std::size_t i = 0; i < site.call.outputs.size(); ++i)
      add_multiplication(site, {site.grad_output(), flat}, {}, {site.output(i), flat});
    return;
  }
  if (site.call.inputs.size() > kMostTerms)
    throw Unsupported("the cuda backend adds up to 64 tensors");
  Addition addition{items_of(site), 0, {}, nullptr};
  for (std::size_t i = 0; i < site.call.inputs.size(); ++i)
    addition.terms[addition.count++] = site.input(i);
  addition.result = site.output(0);
  site.add_kernel("add", addition);
}

void build_sum(const Site& site) {
  const Shape data = site.call.params.shape("data");
  const Shape sums = summed_shape(site.call.params);
  if (site.call.pass == Pass::forward)
    return add_summed_products(site, {site.input(0), data}, {}, {site.output(0), sums});
  add_multiplication(site, {site.grad_output(), sums}, {}, {site.output(0), data});
}

void build_sgd_update(const Site& site) {
  const auto real = [&](const char* name) {
    return static_cast<float>(site.call.params.real(name));
  };
  const float limit =
      real("clip_gradient") < 0 ? std::numeric_limits<float>::max() : real("clip_gradient");
  site.add_kernel("update",
                  Update{items_of(site), site.input(0), site.input(1), 1 - real("lr") * real("wd"),
                         real("lr"), real("rescale_grad"), limit, site.output(0)});
}

const Implementation kRelu("relu", build_relu);
const Implementation kSin("sin", build_sin);
const Implementation kElemwiseAdd("elemwise_add", build_addition);
const Implementation kAddN("add_n", build_addition);
const Implementation kSum("sum", build_sum);
const Implementation kSgdUpdate("sgd_update", build_sgd_update);

}  // namespace
}  // namespace opdiff::cuda
