#include "operators/core/case.hpp"

#include <algorithm>

#include "operators/core/error.hpp"
#include "operators/core/text.hpp"

namespace opdiff {
namespace {

constexpr std::size_t kLongestCase = 4096;
// TF32 keeps ten bits of each factor, so a product can be off by 2^-9. The worst element of many
// reaches about twice that, relative to the size of its terms.
constexpr double kTf32Tolerance = 6e-3;

// Commas within brackets belong to a shape.
std::vector<std::string> split_assignments(std::string_view text) {
  std::vector<std::string> pieces(1);
  int depth = 0;
  for (const char letter : text) {
    if (letter == '(' || letter == '[') ++depth;
    if (letter == ')' || letter == ']') --depth;
    if (letter == ',' && depth == 0) {
      pieces.emplace_back();
    } else {
      pieces.back() += letter;
    }
  }
  return pieces;
}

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
                       (spec.kind == ParamKind::tensor ? "=32x64" : "=64"));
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

PassSignature backward_signature(const Signature& signature) {
  PassSignature backward{Pass::backward, signature.inputs, {}, signature.backward};
  backward.inputs.push_back({"grad_output", signature.outputs.at(0).shape});
  for (const TensorSpec& input : signature.inputs) {
    if (input.role == Role::input) {
      backward.outputs.push_back({"grad_" + input.name, input.shape, Role::output});
    }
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
  for (const std::string& assignment : split_assignments(text.substr(colon + 1))) {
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

const std::vector<ParamSpec>& common_params() {
  static const std::vector<ParamSpec> specs = {
      {"precision", ParamKind::choice, Presence::optional, "f32", {"f32", "tf32"}},
      {"memory_format", ParamKind::choice, Presence::optional, "plain", {"plain"}},
      {"threads", ParamKind::integer, Presence::optional},
  };
  return specs;
}

Case resolve_case(const Operator& op, const NamedTexts& given) {
  std::vector<ParamSpec> specs = op.params;
  specs.insert(specs.end(), common_params().begin(), common_params().end());
  Params params = read_params(op.name, specs, given);

  Signature signature = op.describe(params);
  for (TensorSpec& output : signature.outputs) output.role = Role::output;
  if ((op.products || signature.multiplies_matrices) && params.text("precision") == "tf32") {
    for (Work* work : {&signature.forward, &signature.backward}) work->tolerance += kTf32Tolerance;
  }
  Case resolved{op.name, canonical_case(op.name, specs, params), params, {}, signature.caveat};
  resolved.passes.push_back(
      {Pass::forward, signature.inputs, signature.outputs, signature.forward});
  if (signature.has_backward) resolved.passes.push_back(backward_signature(signature));
  bytes_moved(resolved.passes.front());  // refuses an output past the size limit
  return resolved;
}

}  // namespace opdiff
