#pragma once

#include "operators/sdk/backend.hpp"
#include "operators/sdk/protocol.hpp"

namespace opdiff {

// A worker's first message: the proof of what it loaded and where its threads run.
Message hello_message(Backend& backend);

}  // namespace opdiff
