#pragma once

// Translates oneDNN's attributes into a case's. Its log and benchdnn spell them almost alike:
// "attr-scales:src0:0+wei:1 attr-post-ops:sum+eltwise_relu", or "attr-scales:wei:per_oc".

#include <string>
#include <vector>

#include "operators/core/case.hpp"

namespace opdiff {

// What a mask or a policy such as per_oc means depends on the primitive.
struct AttributeContext {
  enum class Kind { other, layer, matmul, reorder } kind = Kind::other;
  Shape output = {};
  Shape weight = {};  // of a matmul
  bool has_groups = false;
  std::string output_tag = {};
};

// Adds to the request what it can, and to `differences` a clause for each of the rest.
void map_attributes(const std::string& attributes, const AttributeContext& context,
                    CaseRequest& request, std::vector<std::string>& differences);

// Gives act_type, the constants that the function has, and from_output. An empty constant is 0, as
// it is to oneDNN. Throws InputError.
NamedTexts activation_params(std::string algorithm, const std::string& alpha,
                             const std::string& beta);

}  // namespace opdiff
