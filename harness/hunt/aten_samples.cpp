#include "harness/hunt/aten_samples.hpp"

#include "harness/system/log.hpp"
#include "harness/system/output_file.hpp"

namespace opdiff {
namespace {

std::string ask_for_samples(Testbed& testbed) {
  show_progress("collecting valid arguments of PyTorch's operators");
  try {
    const auto worker = spawn_worker(testbed, kBase, testbed.settings.threads);
    greet(testbed, kBase, *worker);
    worker->set_timeout_ns(5 * kMinuteNs);
    std::string cases;
    for (const Message& line : worker->ask_lines({"samples"}, "done")) {
      if (line.verb == "sample") cases += line.text("case") + "\n";
      if (const auto warning = line.find("warning")) log_warning(*warning);
    }
    return cases;
  } catch (const WorkerFault& fault) {
    throw InputError(std::string("base gave no cases of its operators (") + fault.what() +
                     "); give the hunt some to start from, with --case or --suite");
  }
}

}  // namespace

SamplesByOperator aten_samples(Testbed& testbed) {
  const Path source = data_directory() / "operators/backends/python/opdiff_worker/aten_samples.py";
  const Path file = cache_directory() / "samples" /
                    ("aten-" + hash_text(identity_of(testbed.builds[kBase]) + hash_file(source))) /
                    "cases.txt";
  std::string cases = read_file(file);
  if (cases.empty()) {
    cases = ask_for_samples(testbed);
    std::filesystem::create_directories(file.parent_path());
    replace_file(file, cases);
  }
  SamplesByOperator samples;
  for (const std::string& text : split(trim(cases), '\n'))
    samples[text.substr(0, text.find(':'))].push_back(text);
  testbed.profile.charge("collecting samples");
  return samples;
}

}  // namespace opdiff
