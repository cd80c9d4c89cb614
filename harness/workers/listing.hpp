#pragma once

// A worker that runs a user's script, model or benchmark program lists its rows itself. The two
// sides' lists may differ, and are joined here.

#include "harness/suites/rows.hpp"
#include "operators/sdk/protocol.hpp"

namespace opdiff {

// One side's reply to `list`.
struct Listing {
  std::vector<ListedRow> rows = {};  // with their calls, times and figures in base's place
  NamedTexts unloaded = {};          // the files that failed, each with the reason
  std::vector<std::string> variables = {};
  std::vector<std::string> warnings = {};
  std::string preamble = {};
};

// Throws InputError for a malformed line.
Listing listing_from(const std::vector<Message>& lines);

// A model keeps its parts only if every side has run it. A file that no side has loaded becomes a
// row, which then fails. Throws InputError if no file has loaded.
Listing join_listings(const std::vector<Listing>& sides);

}  // namespace opdiff
