#include "harness/store/run_reader.hpp"
#include "harness/store/schema.hpp"
#include "tools/opdiff/output.hpp"
#include "tools/opdiff/verbs.hpp"

namespace opdiff {

int run_report(const Options& options) {
  const std::vector<Destination> destinations = destinations_of(options);
  Database database = open_store(options.database, Access::existing);
  const std::string run = options.operands.empty() ? "latest" : options.operands.front();
  deliver(destinations, options, load_comparison(database, find_run(database, run)));
  return kExitDone;
}

}  // namespace opdiff
