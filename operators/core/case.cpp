#include "operators/core/case.hpp"

#include <algorithm>
#include <cmath>

#include "operators/core/enum_names.hpp"
#include "operators/core/error.hpp"
#include "operators/core/text.hpp"

namespace opdiff {
namespace {

constexpr std::size_t kLongestCase = 4096;

const ParamSpec& find_spec(const std::string& op, const std::vector<ParamSpec>& specs,
                           const std::string& name) {
  std::vector<std::string> names;
  for (const ParamSpec& spec : specs) {
    if (equal_ignoring_case(spec.name, trim(name))) return spec;
    names.push_back(spec.name);
  }
  throw ParamError(name, op + " has no parameter " + in_quotes(name) + "; " + suggest(name, names));
}

Params read_params(const std::string& op, const std::vector<ParamSpec>& specs,
                   const NamedTexts& given) {
  Params params;
  for (const auto& [name, text] : given) {
    const ParamSpec& spec = find_spec(op, specs, name);
    if (params.has(spec.name)) throw ParamError(name, spec.name + " is given twice; keep one");
    params.set(spec.name, canonical_value(spec, text));
  }
  for (const ParamSpec& spec : specs) {
    if (params.has(spec.name)) continue;
    if (spec.presence == Presence::required) {
      throw InputError(op + " needs " + spec.name + "; add it, as in " + spec.name +
                       (spec.kind == ParamKind::tensor ? "=32x64"
                        : spec.choices.empty()         ? "=64"
                                                       : "=" + spec.choices.front()));
    }
    if (!spec.fallback.empty()) params.set(spec.name, canonical_value(spec, spec.fallback));
  }
  if (params.has("threads") && params.integer("threads") < 1) {
    throw ParamError("threads", "threads must be 1 or more");
  }
  return params;
}

std::string canonical_case(const std::string& op, const std::vector<ParamSpec>& specs,
                           const Params& params) {
  CaseRequest canonical{op, {}};
  for (const ParamSpec& spec : specs) {
    if (spec.presence == Presence::derived || !params.has(spec.name)) continue;
    const std::string& value = params.text(spec.name);
    if (spec.fallback.empty() || value != canonical_value(spec, spec.fallback)) {
      canonical.params.emplace_back(spec.name, value);
    }
  }
  return format_case(canonical);
}

// Many libraries take eps or a rate as f32 even beside f64 tensors. Rounding it here gives every
// library, and the reference, the same number.
void round_reals_to_f32(const std::vector<ParamSpec>& specs, Params& params) {
  for (const ParamSpec& spec : specs) {
    if (spec.kind != ParamKind::real || !params.has(spec.name)) continue;
    const auto rounded = static_cast<float>(params.real(spec.name));
    if (std::isnormal(rounded)) params.set(spec.name, format_real(rounded));
  }
}

PassSignature backward_signature(const Signature& signature, Fill init) {
  PassSignature backward{Pass::backward, signature.inputs, {}, signature.backward};
  const auto gradient_of = [](TensorSpec tensor, const std::string& name, Role role) {
    tensor.name = "grad_" + name;
    tensor.role = role;
    tensor.fill = Fill::normal;
    tensor.magnitude = 1;
    tensor.last_bit = LastBit::any;
    return tensor;
  };
  backward.inputs.push_back(gradient_of(signature.outputs.at(0), "output", Role::input));
  // The product of two `arange` tensors would overflow, so that one leaves the gradient alone.
  if (init != Fill::arange) backward.inputs.back().fill = init;
  for (const TensorSpec& input : signature.inputs) {
    if (input.role == Role::input && input.has_gradient)
      backward.outputs.push_back(gradient_of(input, input.name, Role::output));
  }
  return backward;
}

}  // namespace

CaseRequest parse_case(std::string_view text) {
  if (text.size() > kLongestCase) {
    throw InputError("the case is past the limit of " + std::to_string(kLongestCase) +
                     " characters; shorten it");
  }
  const auto colon = text.find(':');
  CaseRequest request{std::string(trim(text.substr(0, colon))), {}};
  if (request.op.empty() || request.op.find('=') != std::string::npos) {
    throw InputError("a case starts with its operator and a colon, as in dot:lhs=8x4,rhs=4x2");
  }
  if (colon == std::string_view::npos) return request;
  for (const std::string& assignment : split_outside_brackets(text.substr(colon + 1))) {
    if (trim(assignment).empty()) continue;
    const auto equals = assignment.find('=');
    if (equals == std::string::npos) {
      throw InputError(in_quotes(assignment) +
                       " is not NAME=VALUE; write parameters as in lhs=8x4,transpose_a=true");
    }
    request.params.emplace_back(trim(assignment.substr(0, equals)),
                                trim(assignment.substr(equals + 1)));
  }
  return request;
}

std::string format_case(const CaseRequest& request) {
  std::string text = request.op;
  char separator = ':';
  for (const auto& [name, value] : request.params) {
    text.append(1, separator).append(name).append("=").append(value);
    separator = ',';
  }
  return text;
}

double bytes_moved(const PassSignature& signature) {
  double bytes = 0;
  for (const auto* tensors : {&signature.inputs, &signature.outputs}) {
    for (const TensorSpec& tensor : *tensors) bytes += static_cast<double>(size_bytes(tensor));
  }
  return bytes;
}

Case resolve_case(const Operator& op, const NamedTexts& given) {
  std::vector<ParamSpec> specs = op.params;
  specs.insert(specs.end(), common_params().begin(), common_params().end());
  Params params = read_params(op.name, specs, given);

  Signature signature = op.describe(params);
  for (TensorSpec& output : signature.outputs) output.role = Role::output;
  apply_axes(op, params, signature);
  Case resolved{op.name, canonical_case(op.name, specs, params), params, {}, signature.caveat};
  if (params.is("precision", "f64")) round_reals_to_f32(op.params, resolved.params);
  resolved.passes.push_back({Pass::forward, signature.inputs, signature.outputs, signature.forward,
                             signature.composition});
  if (signature.has_backward)
    resolved.passes.push_back(
        backward_signature(signature, parse_name<Fill>(params.text("init"), "init")));
  bytes_moved(resolved.passes.front());  // refuses an output past the size limit
  return resolved;
}

}  // namespace opdiff
