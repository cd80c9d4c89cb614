#pragma once

#include "operators/backends/mxnet/api.hpp"

namespace opdiff::mxnet {

// The registry's names and parameters are MXNet's, so one adapter serves every operator.
std::unique_ptr<Prepared> prepare_call(const Api& api, const Call& call);

}  // namespace opdiff::mxnet
