#include "harness/sampling/function_names.hpp"
#include "tests/support/checks.hpp"

namespace opdiff {
namespace {

std::map<std::string, double> times_by_function(const CallProfile& profile) {
  std::map<std::string, double> times_ns;
  for (const StackTime& each : profile.stacks) times_ns[each.stack.front()] += std::round(each.ns);
  return times_ns;
}

TEST_CASE("perf's samples are read with and without stacks") {
  const std::vector<PerfSample> samples = parse_perf_script(
      "Warning: some events were lost\n"
      "4242/4243 12.5: \n\t  7f3a12 f<void (int)> (/my (old) libs/libf.so)\n\t  1a2b [unknown] "
      "([unknown])\n\n"
      "  4242/4242   13.000001:   55aa jit_kernel (/tmp/perf-4242.map)\n"
      "4242/4242 14.0: \n\n");
  REQUIRE(samples.size() == 2);
  CHECK(samples[0].thread == 4243);
  CHECK(samples[0].at_ns == 12.5e9);
  CHECK(samples[0].frames.at(0).symbol == "f<void (int)>");
  CHECK(samples[0].frames.at(0).file == "/my (old) libs/libf.so");
  CHECK(samples[0].frames.at(1).symbol.empty());
  CHECK(samples[1].frames.at(0).symbol == "jit_kernel");
}

TEST_CASE("code gets a short name that two releases share") {
  CHECK(name_of_frame({"", "/a/libdnnl.so.3.13"}, {}) == "libdnnl.so (no symbol)");
  CHECK(name_of_frame({"", "/a/libopenblasp-r0.3.30.so"}, {}) == "libopenblasp.so (no symbol)");
  CHECK(name_of_frame({"kernel", "/a/c7x.so"}, {{"/a/c7x.so", "inductor.cpp_fused_add"}}) ==
        "inductor.cpp_fused_add");
  CHECK(name_of_frame({"do_spin", "/a/libgomp.so.1"}, {}) ==
        "(waiting for threads, in libgomp.so)");
  CHECK(short_function_name("sinhf@GLIBC_2.2.5") == "sinhf");
  CHECK(
      short_function_name(
          "c10::function_ref<void (char**, long)>::callback_fn<at::native::(anonymous namespace)::"
          "sinh_kernel(at::TensorIteratorBase&)::{lambda()#2}::operator()() "
          "const::{lambda(float)#1}>") == "c10::function_ref::callback_fn<sinh_kernel>");
}

TEST_CASE("a call's time is its main thread's, whose waiting goes to what the others work on") {
  const StackTime spinning{{"spin"}, Activity::waiting, 40};
  ThreadTimes times{{{{"shared"}, Activity::working, 30}, spinning},
                    {{{"shared"}, Activity::working, 30}, spinning},
                    100,
                    90,
                    2};
  std::map<std::string, double> expected = {{"shared", 300},
                                            {"spin", 400},
                                            {"(the kernel: page faults and system calls)", 200},
                                            {"(asleep, or kept off the CPU)", 100}};
  CHECK(times_by_function(profile_of_call(times, 1000)) == expected);
  times.other_threads.back() = {{"straggler"}, Activity::working, 25};
  expected["straggler"] = 250;
  expected["spin"] = 200;
  expected["(asleep, or kept off the CPU)"] = 50;
  CHECK(times_by_function(profile_of_call(times, 1000)) == expected);
}

TEST_CASE("functions are listed by their loss, and one that took another's place says so") {
  const auto working = [](const char* name, double ns) {
    return StackTime{{name}, Activity::working, ns};
  };
  const std::vector<FunctionTime> functions = functions_of(
      {CallProfile{100, 1, {working("fast", 60), working("both", 38), working("rare", 2)}},
       CallProfile{300, 1, {working("slow", 250), working("both", 48), working("tiny", 2)}}});
  CHECK(functions.front().name == "slow");
  CHECK(functions.front().replaces == "fast");
  CHECK(functions.at(1).ns == Sides<double>{38, 48});
  CHECK(functions.at(2).replaces.empty());
}

}  // namespace
}  // namespace opdiff
