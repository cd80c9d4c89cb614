// The one header that a worker of your own needs. docs/own-kernels.md walks through an example.
#pragma once

#include "operators/core/error.hpp"
#include "operators/core/product.hpp"
#include "operators/core/windows.hpp"
#include "operators/sdk/backend.hpp"
#include "operators/sdk/kernel_set.hpp"
#include "operators/sdk/own_process.hpp"
