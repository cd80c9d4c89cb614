// For libFuzzer. $OPDIFF_FUZZ names the parser; anything but an InputError is a finding.
#include <sys/mman.h>

#include <cstdlib>
#include <map>

#include "harness/builds/pip.hpp"
#include "harness/config/config.hpp"
#include "harness/importers/log_suite.hpp"
#include "harness/importers/readers.hpp"
#include "harness/importers/series_file.hpp"
#include "harness/importers/unpaired.hpp"
#include "harness/sampling/function_names.hpp"
#include "harness/screen/variations.hpp"
#include "harness/suites/rows.hpp"
#include "harness/training/dataset.hpp"
#include "harness/training/step_plan.hpp"
#include "harness/workers/listing.hpp"
#include "operators/core/error.hpp"
#include "operators/core/text.hpp"
#include "operators/sdk/protocol.hpp"
#include "reports/formats.hpp"

namespace opdiff {
namespace {

Path as_file(const std::string& text) {
  static const Path path = "/proc/self/fd/" + std::to_string(memfd_create("input", 0));
  write_file(path, text);
  return path;
}

// A canonical case is its own canonical form.
void read_case(const std::string& text) {
  const std::string canonical = select_cases({{}, {text}, {}, {}}).at(0).text;
  if (canonical_case(canonical) != canonical) std::abort();
}

void read_and_report(const std::string& text) {
  SavedSides sides = read_results("input", read_text_file(as_file(text), kLongestResultsFile));
  if (sides.size() == 1 && text.size() % 2 == 0) sides.push_back(sides.front());
  const Comparison comparison = compare_unpaired(sides, {});
  for (const Format& format : formats()) format.render(comparison, {});
}

void read_replies(const std::string& text) {
  std::vector<Message> messages;
  for (const std::string& line : split(text, '\n')) {
    const Message& message = messages.emplace_back(decode(line));
    const std::string encoded = encode(message);
    if (message.verb == "ready" &&
        decode(encoded.substr(0, encoded.size() - 1)).fields.size() != message.fields.size())
      std::abort();
  }
  if (text.starts_with("row")) join_listings({listing_from(messages), {}});
  for (const PassSignature& pass : case_from(messages).passes) bytes_moved(pass);
}

// A size that is changed and changed back gives the case again.
void vary_case(const std::string& text) {
  const CaseRequest request = parse_case(text);
  simplifications_of(request);
  for (const Size& size : sizes_of(request)) {
    const CaseRequest changed = resized(request, {size}, 12345);
    // Strides are dropped, which moves the offsets after them.
    if (text.find("strides") != std::string::npos) continue;
    if (resized(changed, {{size.param, size.offset, 12345}}, size.value).params != request.params)
      std::abort();
  }
}

const std::map<std::string, void (*)(const std::string&)> kTargets = {
    {"case", read_case},
    {"results", read_and_report},
    {"replies", read_replies},
    {"suite",
     [](const std::string& text) {
       select_cases({{as_file(text)}, {}, {}, {}});
     }},
    {"batch",
     [](const std::string& text) {
       select_cases({{as_file("--reset\n" + text)}, {}, {}, {}, {}, "matmul"});
     }},
    {"network",
     [](const std::string& text) {
       plan_step(load_network(as_file(text)), {1, 28, 28}, 10, 1);
     }},
    {"pins",
     [](const std::string& text) {
       const std::string canonical = parse_pins(text);
       if (parse_pins(canonical) != canonical) std::abort();
     }},
    {"perf",
     [](const std::string& text) {
       for (const PerfSample& sample : parse_perf_script(text))
         name_of_frame(sample.frames.front(), {});
     }},
    {"variations", vary_case},
    {"config", [](const std::string& text) { load_config(as_file(text)); }},
    {"log", [](const std::string& text) { suite_from_log("input", text); }},
    {"series", [](const std::string& text) { read_series_file(as_file(text), {}); }},
    {"images", [](const std::string& text) { read_idx(as_file(text), 3); }},
};

}  // namespace
}  // namespace opdiff

// NOLINTNEXTLINE(readability-identifier-naming): libFuzzer's name
extern "C" int LLVMFuzzerTestOneInput(const char* data, std::size_t size) {
  static const char* const name = std::getenv("OPDIFF_FUZZ");
  try {
    opdiff::kTargets.at(name == nullptr ? "case" : name)({data, size});
  } catch (const opdiff::InputError&) {
    return 0;
  }
  return 0;
}
