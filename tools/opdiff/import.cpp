#include "harness/importers/log_suite.hpp"
#include "operators/core/error.hpp"
#include "operators/core/text.hpp"
#include "tools/opdiff/output.hpp"
#include "tools/opdiff/verbs.hpp"

namespace opdiff {

int run_import(const Options& options) {
  const Path log = options.operands.front();
  for (const std::string& file : options.outputs) {
    std::error_code ignored;
    if (std::filesystem::equivalent(log, file, ignored))
      throw InputError("-o " + in_quotes(file) + ": that is the log; choose another name");
  }
  const LogSuite suite = suite_from_log(log);
  for (const std::string& file : options.outputs) write_file(file, suite.yaml);
  if (options.outputs.empty()) {
    print_result(suite.yaml);
    return kExitDone;
  }
  std::string text = options.outputs.front() + ": " + suite.summary + "\n";
  for (const std::string& remark : suite.remarks) text += "  " + remark + "\n";
  print_result(text);
  return kExitDone;
}

}  // namespace opdiff
