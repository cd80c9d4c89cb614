#include "harness/store/run_reader.hpp"
#include "harness/store/schema.hpp"
#include "tools/opdiff/stored_run.hpp"
#include "tools/opdiff/verbs.hpp"

namespace opdiff {

int run_report(const Options& options) {
  const std::vector<Destination> destinations = destinations_of(options);
  Database database = open_store(options.database, Access::existing);
  const std::string run = options.operands.empty() ? "latest" : options.operands.front();
  deliver_run(destinations, options, database, find_run(database, run));
  return kExitDone;
}

}  // namespace opdiff
