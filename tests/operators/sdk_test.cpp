#include <fcntl.h>
#include <unistd.h>
#include <bit>
#include <random>
#include <set>

#include "harness/system/files.hpp"
#include "operators/sdk/heap.hpp"
#include "operators/sdk/timing_loop.hpp"
#include "tests/support/checks.hpp"
#include "tests/support/random_cases.hpp"

namespace opdiff {
namespace {

// Writes a letter for each thing that it is asked to do.
struct Recorder : Prepared, Backend {
  void run() override { events += 'r'; }
  void upload() override { events += 'u'; }
  void download() override { events += 'd'; }
  void evict_from_caches() override { events += 'e'; }
  void wake_threads() override { events += 'w'; }
  std::optional<std::int64_t> run_on_device_clock_ns(std::int64_t calls) override {
    events += 'k';
    return calls * 1'000'000;
  }
  BuildIdentity identify() override { return {}; }
  std::unique_ptr<Prepared> prepare(const Call& /*call*/) override { return nullptr; }

  std::string events;
};

std::string events_of(const TimingRequest& request) {
  Recorder recorder;
  time_batches_ns(recorder, recorder, {}, timing_from(decode(encode(timing_message(request)))));
  return recorder.events;
}

TEST_CASE("in a shuffled heap, an object's place in its page is left to chance") {
  std::set<std::uintptr_t> offsets;
  for (int shuffle = 0; shuffle < 40; ++shuffle) {
    const HeapBlocks holes = shuffle_heap();
    const std::vector<char> object(200);
    offsets.insert(std::bit_cast<std::uintptr_t>(object.data()) % 4096);
  }
  CHECK(offsets.size() >= 4);
}

TEST_CASE("the timing loop does what each mode says") {
  CHECK(events_of({.warmup_calls = 1, .batches = 2, .calls = 2}) == "wrrrrr");
  CHECK(events_of({.calls = 2, .timing = Timing::end_to_end}) == "wurdurd");
  CHECK(events_of({.warmup_calls = 1, .calls = 5, .timing = Timing::kernel}) == "wrk");
  CHECK(events_of({.calls = 2, .cold = true}) == "wewrewr");
}

TEST_CASE("a worker that is asked to copies its code out of the file") {
  const auto is_in_file = [] {
    const Descriptor pagemap(open("/proc/self/pagemap", O_RDONLY | O_CLOEXEC));
    std::uint64_t entry = 0;
    const std::uintptr_t page = reinterpret_cast<std::uintptr_t>(&events_of) / getpagesize();
    REQUIRE(pread(pagemap.get(), &entry, sizeof entry, static_cast<off_t>(page * sizeof entry)) >
            0);
    return (entry >> 61U & 1U) != 0;
  };
  events_of({});
  CHECK(is_in_file());
  CHECK(events_of(timing_from(timing_message({.copies_code = true}))) == "rwr");
  CHECK_FALSE(is_in_file());
}

TEST_CASE("an injected delay is really spent") {
  Recorder recorder;
  const std::int64_t before_ns = now_ns();
  const std::int64_t batch_ns = time_batches_ns(
      recorder, recorder, {}, {.calls = 10, .timing = Timing::kernel, .delay = 0.5})[0];
  CHECK(batch_ns >= 15'000'000);
  CHECK(now_ns() - before_ns >= batch_ns - 10'000'000);
}

TEST_CASE("any bytes survive a message") {
  std::mt19937_64 random(6);
  for (int attempt = 0; attempt < 1000; ++attempt) {
    Message message{"verb"};
    for (const char* name : {"a", "b", "a"}) {
      std::string value(random() % 12, ' ');
      for (char& byte : value) byte = random() % 3 == 0 ? '%' : static_cast<char>(random());
      message.add(name, value);
    }
    const std::string line = encode(message);
    CHECK(line.find('\n') == line.size() - 1);
    CHECK(decode(line).fields == message.fields);
  }
}

TEST_CASE("a case survives its description") {
  for (const Case& each : random_cases(5, 9, 7)) {
    const Case described = case_from(case_messages(each));
    CHECK(described.text == each.text);
    CHECK(described.params.all() == each.params.all());
    CHECK(bytes_moved(described.passes.back()) == bytes_moved(each.passes.back()));
    CHECK(described.passes.back().work.tolerance == each.passes.back().work.tolerance);
  }
}

}  // namespace
}  // namespace opdiff
