#pragma once

// A case is an operator with all its parameters, such as "dot:lhs=8x4,rhs=4x2". These functions
// parse one, validate it, and work out its one canonical spelling and the tensors of each pass.

#include <string>
#include <string_view>
#include <vector>

#include "operators/core/axes.hpp"
#include "operators/core/operator.hpp"

namespace opdiff {

// A case as it was typed: nothing in it has been checked.
struct CaseRequest {
  std::string op;
  NamedTexts params;
};

// Reads "dot:lhs=1000x10,rhs=1000x10,transpose_b=true".
CaseRequest parse_case(std::string_view text);
std::string format_case(const CaseRequest& request);

// One pass of a case: what a worker is given and what it must write.
struct PassSignature {
  Pass pass = Pass::forward;
  std::vector<TensorSpec> inputs;
  std::vector<TensorSpec> outputs;
  Work work;
  Composition composition = {};
  std::string reproducer = {};  // Python that defines call(), if the worker gave any
};

// The worker of such a pass makes the tensors itself, and hands its results over on request.
inline bool has_own_tensors(const PassSignature& signature) {
  return signature.inputs.empty() && signature.outputs.empty();
}

// The least memory traffic: each input read and each output written once.
double bytes_moved(const PassSignature& signature);

struct Case {
  std::string op;
  std::string text;  // canonical: declared order, without defaults and derived shapes
  Params params;     // complete: with defaults and derived shapes
  std::vector<PassSignature> passes;
  std::string caveat;
};

// Spells the case with its defaults and derived shapes.
inline std::string complete_text(const Case& resolved) {
  return format_case({resolved.op, resolved.params.all()});
}

// Throws InputError, or ParamError where one parameter is to blame.
Case resolve_case(const Operator& op, const NamedTexts& given);

}  // namespace opdiff
