// The findings in oneDNN of docs/findings.md, through oneDNN's own API alone.

#include <array>
#include <oneapi/dnnl/dnnl.hpp>

#include "timing.hpp"

#if DNNL_VERSION_MAJOR >= 3

namespace {

using dnnl::memory;
using Type = memory::data_type;
using Tag = memory::format_tag;
using Arguments = std::unordered_map<int, memory>;

constexpr auto kForward = dnnl::prop_kind::forward_training;
const dnnl::engine kEngine(dnnl::engine::kind::cpu, 0);
dnnl::stream stream(kEngine);

memory::desc row_major(const memory::dims& shape, Type type = Type::f32) {
  memory::dims strides(shape.size(), 1);
  for (std::size_t axis = shape.size() - 1; axis > 0; --axis)
    strides[axis - 1] = strides[axis] * shape[axis];
  return {shape, type, strides};
}

// The values repeat, in row-major order.
memory filled(const memory::desc& layout, const std::vector<float>& values = {1}) {
  memory plain(row_major(layout.get_dims()), kEngine);
  auto* data = static_cast<float*>(plain.get_data_handle());
  for (std::size_t i = 0; i < plain.get_desc().get_size() / 4; ++i)
    data[i] = values[i % values.size()];
  memory result(layout, kEngine);
  dnnl::reorder(plain, result).execute(stream, plain, result);
  return result;
}

float element(memory tensor, std::size_t index) {
  memory plain(row_major(tensor.get_desc().get_dims()), kEngine);
  dnnl::reorder(tensor, plain).execute(stream, tensor, plain);
  return static_cast<float*>(plain.get_data_handle())[index];
}

Arguments ones_for(const dnnl::primitive_desc_base& described, const std::vector<int>& names) {
  Arguments arguments;
  for (const int name : names)
    arguments[name] = filled(described.query_md(dnnl::query::exec_arg_md, name));
  return arguments;
}

const std::vector<int> kWeighted = {DNNL_ARG_SRC, DNNL_ARG_WEIGHTS, DNNL_ARG_DST};

void time(const char* finding, const dnnl::primitive_desc_base& described,
          const std::vector<int>& names = kWeighted) {
  const dnnl::primitive primitive(described.get());
  const Arguments arguments = ones_for(described, names);
  print_time(finding, [&] { primitive.execute(stream, arguments); });
}

void show(const char* finding, const dnnl::primitive_desc_base& described, Arguments arguments,
          int result, std::size_t index) {
  dnnl::primitive(described.get()).execute(stream, arguments);
  std::printf("%s\t%.3g\n", finding, element(arguments[result], index));
}

auto product(const memory::desc& a, const memory::desc& b, const memory::desc& c) {
  return dnnl::matmul::primitive_desc(kEngine, a, b, c);
}

memory::desc any(const memory::dims& shape, Type type = Type::f32) {
  return {shape, type, Tag::any};
}

auto strided_deconvolution(memory::dim batch, Type type, Type result) {
  return dnnl::deconvolution_forward::primitive_desc(
      kEngine, kForward, dnnl::algorithm::deconvolution_direct, any({batch, 1, 1}, type),
      any({1, 1, 7}, type), any({batch, 1, 7}, result), {5}, {0}, {0});
}

void time_slowdowns() {
  time("matmul 1x1 times 1x32", product(row_major({1, 1}), row_major({1, 32}), row_major({1, 32})));
  const auto scalars = row_major({64, 1, 1});
  time("matmul of 64 batches of 1x1", product(scalars, scalars, scalars));
  time("bf16 matmul of 996 batches of 31x5 times 5x2 transposed",
       product(row_major({996, 31, 5}, Type::bf16), {{996, 5, 2}, Type::bf16, Tag::acb},
               row_major({996, 31, 2}, Type::bf16)));

  const memory::desc data({1, 512, 8}, Type::f32, Tag::acb);
  const memory::desc output({1, 1, 1}, Type::f32, Tag::acb);
  constexpr auto kDirect = dnnl::algorithm::convolution_direct;
  const dnnl::convolution_forward::primitive_desc forward(kEngine, kForward, kDirect, data,
                                                          any({1, 512, 3}), output, {7}, {0}, {0});
  time("gradient of a convolution with a stride of 7",
       dnnl::convolution_backward_data::primitive_desc(kEngine, kDirect, data, any({1, 512, 3}),
                                                       output, {7}, {0}, {0}, forward),
       {DNNL_ARG_DIFF_DST, DNNL_ARG_WEIGHTS, DNNL_ARG_DIFF_SRC});
  time("bf16 deconvolution with a stride of 5", strided_deconvolution(32, Type::bf16, Type::f32));
}

void show_wrong_products() {
  const auto packed =
      product(row_major({1, 2}, Type::u8), row_major({2, 4}, Type::s4), row_major({1, 4}));
  Arguments arguments = ones_for(packed, kWeighted);
  show("u8 times s4, which should be 2", packed, arguments, DNNL_ARG_DST, 1);

  const auto signed_data = strided_deconvolution(1, Type::s8, Type::f32);
  show("s8 deconvolution, which should be 1", signed_data, ones_for(signed_data, kWeighted),
       DNNL_ARG_DST, 2);

  const dnnl::deconvolution_forward::primitive_desc pointwise(
      kEngine, kForward, dnnl::algorithm::deconvolution_direct, row_major({1, 2, 1}),
      row_major({2, 2, 1}), row_major({1, 2, 1}), {1}, {0}, {0});
  arguments = ones_for(pointwise, kWeighted);
  arguments[DNNL_ARG_WEIGHTS] = filled(pointwise.weights_desc(), {1, 2, 4, 8});
  show("deconvolution with a kernel of 1, which should be 3", pointwise, arguments, DNNL_ARG_DST,
       0);

  dnnl::primitive_attr scaled;
  scaled.set_scales_mask(DNNL_ARG_DST, 0);
  const dnnl::deconvolution_forward::primitive_desc grouped(
      kEngine, kForward, dnnl::algorithm::deconvolution_direct, any({1, 10, 1, 6, 17}, Type::s8),
      any({2, 8, 5, 2, 1, 2}, Type::s8), row_major({16}), any({1, 16, 2, 11, 33}, Type::s8),
      {2, 2, 2}, {0, 0, 0}, {0, 0, 1}, scaled);
  arguments = ones_for(grouped, {DNNL_ARG_SRC, DNNL_ARG_WEIGHTS, DNNL_ARG_BIAS, DNNL_ARG_DST});
  arguments[DNNL_ARG_ATTR_SCALES | DNNL_ARG_DST] = filled(row_major({1}), {0.5});
  dnnl::deconvolution_forward(grouped).execute(stream, arguments);
  int wrong = 0;
  // A row between two of the input's has only the bias.
  for (std::size_t i = 0; i < 16 * 2 * 11 * 33; ++i)
    wrong += element(arguments[DNNL_ARG_DST], i) != (i / 33 % 11 % 2 == 0 ? 12 : 2) ? 1 : 0;
  std::printf("wrong elements of a scaled deconvolution with groups\t%d\n", wrong);
}

void show_wrong_normalisations() {
  // The output is the same for any positive input, so its gradient is 0.
  const auto one = row_major({1, 1});
  constexpr auto kRms = dnnl::normalization_flags::rms_norm;
  const dnnl::layer_normalization_forward::primitive_desc forward(kEngine, kForward, one, one,
                                                                  1e-9F, kRms);
  const dnnl::layer_normalization_backward::primitive_desc backward(
      kEngine, dnnl::prop_kind::backward_data, one, one, one, 1e-9F, kRms, forward);
  show("gradient of RMSNorm, which should be 0", backward,
       ones_for(backward, {DNNL_ARG_SRC, DNNL_ARG_VARIANCE, DNNL_ARG_DIFF_DST, DNNL_ARG_DIFF_SRC}),
       DNNL_ARG_DIFF_SRC, 0);

  const auto two = row_major({1, 2});
  const dnnl::group_normalization_forward::primitive_desc groups(
      kEngine, dnnl::prop_kind::forward_inference, two, two, 1, 1e-5F,
      dnnl::normalization_flags::none);
  std::array<float, 64> input{1, 2};
  std::array<float, 64> output{};
  output.fill(7);
  dnnl::group_normalization_forward(groups).execute(
      stream, {{DNNL_ARG_SRC, {two, kEngine, input.data()}},
               {DNNL_ARG_DST, {two, kEngine, output.data()}}});
  std::printf("elements that GroupNorm writes past its output\t%td\n",
              62 - std::count(output.begin() + 2, output.end(), 7.0F));
}

}  // namespace

int main() {
  time_slowdowns();
  show_wrong_products();
  show_wrong_normalisations();
}

#endif
