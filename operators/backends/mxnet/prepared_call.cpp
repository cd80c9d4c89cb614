#include "operators/backends/mxnet/prepared_call.hpp"

#include "operators/core/case.hpp"
#include "operators/core/elements.hpp"
#include "operators/core/text.hpp"

namespace opdiff::mxnet {
namespace {

constexpr int kFirstWithPoolingLayouts = 10500;
constexpr int kFirstWithBf16 = 10700;
constexpr int kFirstWithManyBatchAxes = 10600;
constexpr int kFirstWithMatmul = 10700;

NamedTexts mxnet_params(const Call& call) {
  Params params = call.params;
  for (const char* tensor : {"data", "weight", "bias", "gamma", "beta", "moving_mean", "moving_var",
                             "lhs", "rhs", "args", "label", "grad"})
    params.unset(tensor);
  for (const ParamSpec& common : common_params()) params.unset(common.name);
  if (const TensorSpec& data = call.inputs[0].spec; data.channels_last) {
    call.op == "BatchNorm"
        ? params.set("axis", std::to_string(data.shape.size() - 1))
        : params.set("layout", "N" + std::string("DHWC").substr(5 - data.shape.size()));
  }
  // Any temperature, even 1, keeps MXNet from using oneDNN.
  if (params.has("temperature") && params.real("temperature") == 1) params.unset("temperature");
  for (const char* name : {"kernel", "stride", "dilate", "pad", call.op == "sum" ? "axis" : ""}) {
    if (params.has(name)) params.set(name, "(" + join(split(params.text(name), 'x'), ",") + ",)");
  }
  if (params.has("pooling_convention") && params.flag("global_pool"))
    params.unset("pooling_convention");
  // For `same` MXNet reads three paddings, whatever the rank.
  if (params.has("pooling_convention") && params.text("pooling_convention") == "same")
    params.set("pad", "(0,0,0)");
  return params.all();
}

// NumPy's matmul came with 1.7. Before that, _linalg_gemm2 multiplies equal batches.
std::string name_in_mxnet(const Api& api, const Call& call) {
  if (call.op != "matmul") return call.op;
  if (api.version() >= kFirstWithMatmul) return "_npi_matmul";
  const Shape& lhs = call.inputs[0].spec.shape;
  const Shape& rhs = call.inputs[1].spec.shape;
  if (lhs.size() >= 2 && rhs.size() == lhs.size() &&
      std::equal(lhs.begin(), lhs.end() - 2, rhs.begin()))
    return "_linalg_gemm2";
  throw Unsupported("before 1.7, MXNet's matmul takes no vectors and does not broadcast");
}

// Gives a shape that MXNet takes for the same bytes.
Shape shape_for(const Api& api, const Call& call, const Tensor& tensor) {
  const Shape& shape = tensor.spec.shape;
  if (tensor.spec.channels_last) return with_channels_last(shape);
  // Given an output of one axis, MXNet takes that axis for the batch.
  if (call.op == "FullyConnected" && shape.size() == 1 && !tensor.spec.name.ends_with("bias") &&
      !call.params.flag("flatten"))
    return {1, shape[0]};
  // A product of two vectors has no axis in MXNet, which this API cannot express.
  if (call.op == "matmul" &&
      call.inputs[0].spec.shape.size() + call.inputs[1].spec.shape.size() == 2 &&
      tensor.spec.name.ends_with("lhs"))
    return {1, shape[0]};
  // Older releases take one batch axis.
  if (call.op != "batch_dot" || api.version() >= kFirstWithManyBatchAxes) return shape;
  return {element_count(std::span(shape).first(shape.size() - 2)), shape[shape.size() - 2],
          shape.back()};
}

// MXNet computes on arrays of its own. Those for the results are allocated once, before the clock
// starts.
class PreparedCall : public Prepared {
 public:
  PreparedCall(const Api& api, Call call)
      : api_(api), call_(std::move(call)), params_(mxnet_params(call_)) {
    api_.set_training(!call_.is_inference());
    for (const Tensor& input : call_.inputs)
      inputs_.push_back(api_.make_array(shape_for(api_, call_, input), type_of(input)));
    copy_inputs();
    call_.pass == Pass::forward ? prepare_forward() : prepare_backward();
  }

  void run() override {
    call_.pass == Pass::forward ? api_.invoke(invocation_)
                                : api_.backward(recorded_.front(), inputs_.back());
    for (const Array& result : results_) api_.wait_for(result);
  }

  std::string kernel() const override {
    return (call_.pass == Pass::forward ? "" : "_backward_") + name_in_mxnet(api_, call_);
  }
  bool stops_with_process() const override { return true; }
  bool copies_tensors() const override { return true; }
  void upload() override { copy_inputs(); }

  bool refresh() override {
    copy_inputs();
    if (call_.pass == Pass::backward) record_forward();
    return true;
  }

  void upload_for_check() override {
    copy_inputs();
    for (std::size_t i = 0; i < results_.size(); ++i) overwrite(results_[i], call_.outputs[i]);
  }

  void download() override {
    for (std::size_t i = 0; i < results_.size(); ++i) api_.copy_out(results_[i], call_.outputs[i]);
  }

  void evict_from_caches() override {
    for (std::size_t i = 0; i < inputs_.size(); ++i)
      api_.evict_from_caches(inputs_[i], type_of(call_.inputs[i]));
    for (std::size_t i = 0; i < results_.size(); ++i)
      api_.evict_from_caches(results_[i], call_.outputs[i].spec.type);
    for (const Array& array : recorded_) api_.evict_from_caches(array, call_.type());
  }

 private:
  // MXNet wants labels of the data's type.
  ElementType type_of(const Tensor& tensor) const {
    if (tensor.spec.fill != Fill::label) return tensor.spec.type;
    if (static_cast<double>(tensor.spec.classes) > 2 / limits_of(call_.type()).epsilon)
      throw Unsupported(
          "MXNet keeps labels in the data's type, which cannot count so many classes");
    return call_.type();
  }

  void copy_inputs() const {
    for (std::size_t i = 0; i < inputs_.size(); ++i) {
      Tensor input = call_.inputs[i];
      std::vector<std::byte> converted;
      if (type_of(input) != input.spec.type) {
        const Values labels = Elements(input.spec, input.data).widened();
        input.spec.type = type_of(input);
        converted.resize(size_bytes(input.spec));
        store_values(input.spec, input.data = converted.data(), labels);
      }
      api_.copy_in(inputs_[i], input);
    }
  }

  // A result may be in a layout of MKL-DNN's, which only an operator can write to.
  void overwrite(const Array& result, const Tensor& tensor) const {
    const Array plain = api_.make_array(api_.shape_of(result), tensor.spec.type);
    api_.copy_in(plain, tensor);
    Invocation copy = api_.describe("_copy", {plain}, {});
    copy.outputs = {result.get()};
    api_.invoke(copy);
    api_.wait_for(result);
  }

  void prepare_forward() {
    invocation_ = api_.describe(name_in_mxnet(api_, call_), inputs_, params_);
    results_ = api_.invoke_first(invocation_);
    if (results_.size() != call_.outputs.size())
      throw std::runtime_error("MXNet gives " + std::to_string(results_.size()) + " outputs");
    for (std::size_t i = 0; i < results_.size(); ++i) require_shape(results_[i], call_.outputs[i]);
  }

  void prepare_backward() {
    const std::vector<Array> arguments(inputs_.begin(), inputs_.end() - 1);
    for (std::size_t i = 0; i < arguments.size(); ++i) {
      if (call_.inputs[i].spec.role == Role::state) continue;
      api_.mark_variable(arguments[i],
                         results_.emplace_back(api_.make_array(api_.shape_of(arguments[i]),
                                                               call_.inputs[i].spec.type)));
    }
    invocation_ = api_.describe(name_in_mxnet(api_, call_), arguments, params_);
    record_forward();
  }

  void record_forward() {
    api_.set_recording(true);
    recorded_ = api_.invoke_first(invocation_);
    api_.set_recording(false);
    require_shape(recorded_.front(), call_.inputs.back());
  }

  void require_shape(const Array& array, const Tensor& tensor) const {
    api_.wait_for(array);
    const Shape shape = api_.shape_of(array);
    if (shape == shape_for(api_, call_, tensor)) return;
    throw std::runtime_error("MXNet makes " + tensor.spec.name + " " + format_shape(shape) +
                             ", not " + format_shape(tensor.spec.shape));
  }

  const Api& api_;
  Call call_;
  NamedTexts params_;
  Invocation invocation_;
  std::vector<Array> inputs_;
  std::vector<Array> recorded_;  // the forward results that a backward call starts from
  std::vector<Array> results_;
};

}  // namespace

std::unique_ptr<Prepared> prepare_call(const Api& api, const Call& call) {
  // MXNet has operators of some of these names, but with other parameters and tensors.
  for (const char* name : {"Activation", "Attention", "Deconvolution", "GroupNorm", "LayerNorm",
                           "reorder", "RMSNorm"}) {
    if (call.op == name) throw Unsupported("the mxnet backend has no " + call.op);
  }
  if (call.type() == ElementType::bf16 && api.version() < kFirstWithBf16)
    throw Unsupported("before 1.7, MXNet has no bf16");
  if (call.inputs[0].spec.channels_last &&
      (call.op == "Convolution" ||
       (call.op == "Pooling" && api.version() < kFirstWithPoolingLayouts)))
    throw Unsupported("on the CPU, this MXNet has no channels-last " + call.op);
  try {
    return std::make_unique<PreparedCall>(api, call);
  } catch (const std::runtime_error& error) {
    refuse_if_known_limit(error.what(), call.type());
    throw;
  }
}

}  // namespace opdiff::mxnet
