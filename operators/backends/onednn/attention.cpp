// Attention's forward pass is one partition of the graph API. Its backward pass is put together
// from products and the softmax's gradient.

#include <cmath>

#include "operators/backends/onednn/primitives.hpp"
#include "operators/core/elements.hpp"

#if OPDIFF_ONEDNN_FROM(3, 1) && defined(ONEDNN_BUILD_GRAPH)
#define OPDIFF_ONEDNN_HAS_GRAPH
#include <oneapi/dnnl/dnnl_graph.hpp>
#endif

namespace opdiff::onednn {
namespace {

#ifdef OPDIFF_ONEDNN_HAS_GRAPH

// Grouped heads are an axis of the queries, along which the keys are broadcast.
struct AttentionShapes {
  Shape query;
  Shape key;
  Shape scores;
};

AttentionShapes attention_shapes(const Call& call, bool has_group_axis) {
  Shape query = call.inputs[0].spec.shape;
  Shape key = call.inputs[1].spec.shape;
  if (has_group_axis) {
    query.insert(query.begin() + 2, query[1] / key[1]);
    query[1] = key[1];
    key.insert(key.begin() + 2, 1);
  }
  Shape scores = query;
  scores.back() = key.end()[-2];
  return {query, key, scores};
}

// A causal mask is a tensor too, as frameworks give it on the CPU. It is empty if there is none.
std::optional<Tensor> attention_mask(Chain& chain, const Call& call, const Shape& scores) {
  if (call.params.is("mask", "none")) return std::nullopt;
  Tensor mask = call.inputs[call.params.is("mask", "causal") ? 0 : 3];
  const std::int64_t keys = scores.back();
  if (call.params.is("mask", "causal")) {
    mask.spec.shape = {1, 1, scores.end()[-2], keys};
    mask.data = chain.buffer(stored(mask)).get_data_handle();
    for (std::int64_t i = 0; i < element_count(mask.spec.shape); ++i)
      store_element(mask.spec.type, mask.data, i, i % keys > i / keys ? -HUGE_VAL : 0);
  }
  if (scores.size() == 5) mask.spec.shape.insert(mask.spec.shape.begin() + 1, 1);
  return mask;
}

namespace graph = dnnl::graph;

// Gives nothing unless the library makes one partition of it, with the scores in this type.
std::optional<graph::compiled_partition> compile_attention(
    const std::vector<graph::logical_tensor>& inputs, const graph::logical_tensor& output,
    const Shape& scores, graph::logical_tensor::data_type score_type) {
  using Kind = graph::op::kind;
  graph::graph whole(dnnl::engine::kind::cpu);
  std::size_t id = output.get_id();
  const auto intermediate = [&](graph::logical_tensor::data_type type) {
    return graph::logical_tensor(++id, type, scores, graph::logical_tensor::layout_type::strided);
  };
  graph::logical_tensor last = intermediate(score_type);
  whole.add_op(graph::op(++id, Kind::MatMul, {inputs[0], inputs[1]}, {last})
                   .set_attr(graph::op::attr::transpose_b, true));
  for (std::size_t operand = 3; operand < inputs.size(); ++operand) {
    const graph::logical_tensor before = std::exchange(last, intermediate(score_type));
    whole.add_op(graph::op(++id, operand == 3 ? Kind::Multiply : Kind::Add,
                           {before, inputs[operand]}, {last}));
  }
  const graph::logical_tensor weights = intermediate(output.get_data_type());
  whole.add_op(graph::op(++id, Kind::SoftMax, {last}, {weights})
                   .set_attr<std::int64_t>(graph::op::attr::axis, -1));
  whole.add_op(graph::op(++id, Kind::MatMul, {weights, inputs[2]}, {output}));
  whole.finalize();
  const std::vector<graph::partition> partitions = whole.get_partitions();
  if (partitions.size() != 1 || !partitions[0].is_supported()) return std::nullopt;
  return partitions[0].compile(inputs, {output}, cpu_engine());
}

void add_fused_attention(Chain& chain, const Call& call) {
  const AttentionShapes shapes = attention_shapes(call, call.params.has("num_key_heads"));
  const auto type = static_cast<graph::logical_tensor::data_type>(data_type(call.type()));
  std::vector<graph::logical_tensor> described;
  std::vector<graph::tensor> inputs;
  const auto tensor_of = [&](const Shape& shape, void* data) {
    return graph::tensor(described.emplace_back(described.size(), type, shape,
                                                graph::logical_tensor::layout_type::strided),
                         cpu_engine(), data);
  };
  void* const factor = chain.buffer(plain(call.inputs[0], {1})).get_data_handle();
  store_element(call.type(), factor, 0, 1 / std::sqrt(shapes.query.back()));
  inputs = {tensor_of(shapes.query, call.inputs[0].data),
            tensor_of(shapes.key, call.inputs[1].data), tensor_of(shapes.key, call.inputs[2].data),
            tensor_of({1}, factor)};
  if (const auto mask = attention_mask(chain, call, shapes.scores))
    inputs.push_back(tensor_of(mask->spec.shape, mask->data));
  const std::vector<graph::tensor> outputs = {tensor_of(shapes.query, call.outputs[0].data)};
  // Later releases want the scores in f32, and earlier ones in the data's type.
  for (const auto score_type : {graph::logical_tensor::data_type::f32, type}) {
    std::optional<graph::compiled_partition> compiled;
    try {
      compiled = compile_attention({described.begin(), described.end() - 1}, described.back(),
                                   shapes.scores, score_type);
    } catch (const dnnl::error&) {
      if (score_type == type) throw;
    }
    if (!compiled) continue;
    return chain.add_step("graph:sdpa", [=, partition = *compiled](dnnl::stream& stream) {
      partition.execute(stream, inputs, outputs);
    });
  }
  throw Unsupported("this oneDNN has no fused Attention of these shapes and types");
}

void add_attention_backward(Chain& chain, const Call& call) {
  // The rows of a group's heads count as one matrix, whose products sum over the group.
  const AttentionShapes grouped = attention_shapes(call, true);
  const std::int64_t heads = grouped.key[0] * grouped.key[1];
  const std::int64_t rows = grouped.query[2] * grouped.query[3];
  const std::int64_t keys = grouped.key[3];
  const std::int64_t width = grouped.key[4];
  const auto matrices = [&](void* data, std::int64_t first, std::int64_t second,
                            bool is_transposed = false) {
    const Shape strides =
        is_transposed ? Shape{first * second, 1, first} : Shape{first * second, second, 1};
    return dnnl::memory(strided(call.type(), {heads, first, second}, strides), cpu_engine(), data);
  };
  const auto multiply = [&](const dnnl::memory& a, const dnnl::memory& b, const dnnl::memory& c,
                            double factor) {
    dnnl::post_ops scaling;
    if (factor != 1)
      scaling.append_eltwise(dnnl::algorithm::eltwise_linear, static_cast<float>(factor), 0);
    dnnl::primitive_attr attributes;
    attributes.set_post_ops(scaling);
    chain.add(describe_with<dnnl::matmul>(attributes, a.get_desc(), b.get_desc(), c.get_desc()),
              {{DNNL_ARG_SRC, a}, {DNNL_ARG_WEIGHTS, b}, {DNNL_ARG_DST, c}});
  };
  const double factor = 1 / std::sqrt(width);
  void* const query = call.inputs[0].data;
  void* const key = call.inputs[1].data;
  void* const dy = call.inputs.back().data;
  const auto scores = plain(call.inputs[0], grouped.scores);
  const dnnl::memory weights = chain.buffer(scores);
  const dnnl::memory ds = chain.buffer(scores);

  multiply(matrices(query, rows, width), matrices(key, width, keys, true),
           matrices(weights.get_data_handle(), rows, keys), factor);
  if (const auto mask = attention_mask(chain, call, grouped.scores)) {
    chain.add(describe<dnnl::binary>(dnnl::algorithm::binary_add, scores, stored(*mask), scores),
              {{DNNL_ARG_SRC_0, weights}, {DNNL_ARG_SRC_1, view(*mask)}, {DNNL_ARG_DST, weights}});
  }
  const auto algorithm = dnnl::algorithm::softmax_accurate;
  const auto softmax =
      describe<dnnl::softmax_forward>(chain.propagation(), algorithm, scores, scores, 4);
  chain.add(softmax, {{DNNL_ARG_SRC, weights}, {DNNL_ARG_DST, weights}});
  chain.run_as_preparation();

  multiply(matrices(weights.get_data_handle(), keys, rows, true), matrices(dy, rows, width),
           matrices(call.outputs[2].data, keys, width), 1);
  multiply(matrices(dy, rows, width), matrices(call.inputs[2].data, width, keys, true),
           matrices(ds.get_data_handle(), rows, keys), 1);
  chain.add(
      describe_backward<dnnl::softmax_backward>(softmax, algorithm, scores, scores, scores, 4),
      {{DNNL_ARG_DST, weights}, {DNNL_ARG_DIFF_DST, ds}, {DNNL_ARG_DIFF_SRC, ds}});
  multiply(matrices(ds.get_data_handle(), rows, keys), matrices(key, keys, width),
           matrices(call.outputs[0].data, rows, width), factor);
  multiply(matrices(ds.get_data_handle(), keys, rows, true), matrices(query, rows, width),
           matrices(call.outputs[1].data, keys, width), factor);
}

void build_attention(Chain& chain, const Call& call) {
  call.pass == Pass::forward ? add_fused_attention(chain, call)
                             : add_attention_backward(chain, call);
}

#else

void build_attention(Chain& /*chain*/, const Call& /*call*/) {
  throw Unsupported("this oneDNN has no graph API, which Attention needs and which came with 3.1");
}

#endif

const Implementation kAttention("Attention", build_attention);

}  // namespace
}  // namespace opdiff::onednn
