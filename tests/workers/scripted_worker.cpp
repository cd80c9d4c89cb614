// The reference backend, with times and faults as its environment dictates:
//
//   SCRIPT_NS          a call's time under --timing kernel
//   SCRIPT_DOT_NS      the same for dot alone
//   SCRIPT_ELEMENT_NS  what each element of the first input adds to that
//   SCRIPT_OP          the one operator that the settings below apply to; by default all
//   SCRIPT_SHAPE       a glob: they apply only where the first input's shape, such as 4x17, fits
//   SCRIPT_SPIN        each call also spins for that many steps, in the function planted_spin
//   SCRIPT_SLOW_EVERY  every n-th batch takes twice as long
//   SCRIPT_PATTERN     steady, occasional, two-mode or drifting: when a batch takes 3 times as long
//   SCRIPT_SEED        a file that counts the processes, whose size seeds the pattern
//   SCRIPT_SLEEP_MS    each call also sleeps for that long, which counts, and may be sliced
//   SCRIPT_FAULT       crash, hang, throw, refuse, print, wrong, imprecise, unwritten, overrun,
//                      stale, skip, write-input, gradient (a backward call's last output is 1% too
//                      large) or careless (textbook formulas for softmax and BatchNorm of a matrix)
//   SCRIPT_FROM_CALL   the fault spares the calls before this one
//   SCRIPT_IN_ROUNDS   the fault spares the accuracy check
//   SCRIPT_ONCE        a file whose creation uses the fault up
//   SCRIPT_RIVAL       a file with the id of a process; a call fails while that one is not stopped
//   SCRIPT_TRAITS      if set, the worker declares every trait
//   SCRIPT_STARTS      a file that grows by a byte at each start; such a worker can fork
//   SCRIPT_START_MS    how long the start takes
//   SCRIPT_KERNEL, SCRIPT_PREPARE_MS, SCRIPT_MEGABYTES

#include <fcntl.h>
#include <fnmatch.h>
#include <unistd.h>

#include <cmath>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <fstream>
#include <random>
#include <span>

#include "operators/backends/reference/reference_backend.hpp"
#include "operators/core/operator.hpp"
#include "operators/core/text.hpp"

namespace opdiff {
namespace {

std::string setting(const std::string& name) {
  const char* value = std::getenv(("SCRIPT_" + name).c_str());
  return value == nullptr ? "" : value;
}

bool rival_is_running() {
  if (setting("RIVAL").empty()) return false;
  std::string pid;
  std::string name;
  std::string state;
  std::ifstream(setting("RIVAL")) >> pid;
  std::ifstream("/proc/" + pid + "/stat") >> pid >> name >> state;
  return state == "R" || state == "S";
}

// Each process gets the next seed.
std::mt19937& process_random() {
  static std::mt19937 random = [] {
    std::ofstream counter(setting("SEED"), std::ios::app);
    counter << '.' << std::flush;
    return std::mt19937(static_cast<unsigned>(counter.tellp()));
  }();
  return random;
}

double pattern_factor(const std::string& pattern, std::int64_t batch) {
  if (pattern.empty()) return 1;
  static const bool is_slow_process = process_random()() % 2 == 0;
  if (pattern == "occasional") return process_random()() % 5 == 0 ? 3 : 1;
  if (pattern == "two-mode") return is_slow_process ? 3 : 1;
  return pattern == "drifting" ? 1 + 0.02 * static_cast<double>(batch) : 3;
}

[[gnu::noinline]] void planted_spin(std::int64_t steps) {
  for (std::int64_t step = 0; step < steps; ++step) asm volatile("" ::: "memory");
}

// Right on random values, and wrong on hard ones.
void run_carelessly(const Call& call) {
  const Shape shape = call.inputs[0].spec.shape;
  const bool is_softmax = call.op == "softmax";
  const std::int64_t length = shape[is_softmax ? 1 : 0];
  for (std::int64_t lane = 0; lane < shape[is_softmax ? 0 : 1]; ++lane) {
    const auto at = [&](std::int64_t i) {
      return is_softmax ? lane * length + i : i * shape[1] + lane;
    };
    const float* x = call.inputs[0].floats();
    float sum = 0;
    float squares = 0;
    for (std::int64_t i = 0; i < length; ++i) {
      sum += is_softmax ? std::exp(x[at(i)]) : x[at(i)];
      squares += x[at(i)] * x[at(i)];
    }
    const float mean = sum / static_cast<float>(length);
    const float deviation = std::sqrt(squares / static_cast<float>(length) - mean * mean + 1e-3F);
    for (std::int64_t i = 0; i < length; ++i) {
      call.outputs[0].floats()[at(i)] =
          is_softmax ? std::exp(x[at(i)]) / sum
                     : (x[at(i)] - mean) / deviation + call.inputs[2].floats()[lane];
    }
  }
}

class Scaling : public Prepared {
 public:
  explicit Scaling(Call call) : call_(std::move(call)) {}
  void run() override {
    const auto factor = static_cast<float>(call_.params.real("factor"));
    for (std::size_t i = 0; i < element_count(call_.inputs[0].spec); ++i) {
      call_.outputs[0].floats()[i] = factor * call_.inputs[0].floats()[i];
    }
  }

 private:
  Call call_;
};

class ScriptedCall : public Prepared {
 public:
  ScriptedCall(Call call, std::unique_ptr<Prepared> real)
      : call_(std::move(call)), real_(std::move(real)), fault_(script("FAULT")) {
    if (fault_ == "refuse") throw Unsupported("the script refuses");
    usleep(1000 * number("PREPARE_MS"));
    ballast_.assign(number("MEGABYTES") * 1'000'000, 'x');
  }

  // Preparation uploads once, and the accuracy check again.
  void upload() override { ++uploads_; }
  bool stops_with_process() const override { return number("SLEEP_MS") > 0; }
  std::string kernel() const override { return script("KERNEL"); }

  void run() override {
    float* const output = call_.outputs[0].floats();
    const std::size_t count = element_count(call_.outputs[0].spec);
    const float poison = output[count - 1];
    const bool is_due = ++calls_ >= number("FROM_CALL");
    if (fault_ == "skip" && is_due) return;
    real_->run();
    if (spin_steps_ > 0) planted_spin(spin_steps_);  // else even base could be sampled in it
    if (number("SLEEP_MS") > 0) usleep(1000 * number("SLEEP_MS"));
    if (uploads_ == 1 && rival_is_running()) throw std::runtime_error("the other side runs too");
    if (!is_due || !is_faulty()) return;
    if (fault_ == "careless") run_carelessly(call_);
    if (fault_ == "crash") (void)std::raise(SIGSEGV);
    if (fault_ == "hang") pause();
    if (fault_ == "throw") throw std::runtime_error("the script throws");
    if (fault_ == "print") (void)std::puts(std::string(100'000, 'x').c_str());
    if (fault_ == "wrong") output[count - 1] += 0.5F;
    if (fault_ == "stale" && ++runs_ > 1) output[count - 1] += 0.5F;
    if (fault_ == "imprecise")
      output[count - 1] += 3e-6F * std::max(1.0F, std::abs(output[count - 1]));
    if (fault_ == "unwritten") output[count - 1] = poison;
    if (fault_ == "overrun") output[count] = 0;
    if (fault_ == "write-input") call_.inputs[0].floats()[0] = 0;
    if (fault_ == "gradient" && call_.pass == Pass::backward) {
      for (float& value :
           std::span(call_.outputs.back().floats(), element_count(call_.outputs.back().spec)))
        value *= 1.01F;
    }
  }

  std::optional<std::int64_t> run_on_device_clock_ns(std::int64_t calls) override {
    const auto call_ns =
        parse_integer(setting(call_.op == "dot" && !setting("DOT_NS").empty() ? "DOT_NS" : "NS"));
    if (!call_ns) return std::nullopt;
    run();
    const auto elements = static_cast<std::int64_t>(element_count(call_.inputs[0].spec));
    const std::int64_t period = number("SLOW_EVERY");
    ++batches_;
    const double factor = pattern_factor(script("PATTERN"), batches_) *
                          (period > 0 && batches_ % period == 0 ? 2 : 1);
    const std::int64_t added_ns = elements * number("ELEMENT_NS") + 1'000'000 * number("SLEEP_MS");
    return std::llround(factor * static_cast<double>(calls * (*call_ns + added_ns)));
  }

 private:
  std::string script(const std::string& name) const {
    const std::string shape = format_shape(call_.inputs[0].spec.shape);
    const bool applies =
        (setting("OP").empty() || setting("OP") == call_.op) &&
        (setting("SHAPE").empty() || fnmatch(setting("SHAPE").c_str(), shape.c_str(), 0) == 0);
    return applies ? setting(name) : "";
  }
  std::int64_t number(const std::string& name) const {
    return parse_integer(script(name)).value_or(0);
  }
  bool is_faulty() const {
    if (fault_.empty() || (uploads_ > 1 && !setting("IN_ROUNDS").empty())) return false;
    return setting("ONCE").empty() || open(setting("ONCE").c_str(), O_CREAT | O_EXCL, 0600) >= 0;
  }

  Call call_;
  std::unique_ptr<Prepared> real_;
  std::string fault_;
  std::int64_t spin_steps_ = number("SPIN");
  std::string ballast_;
  std::int64_t batches_ = 0;
  std::int64_t calls_ = 0;
  int uploads_ = 0;
  int runs_ = 0;
};

class ScriptedBackend : public ReferenceBackend {
 public:
  bool can_fork() const override { return !setting("STARTS").empty(); }

  BuildIdentity identify() override {
    const bool declares = !setting("TRAITS").empty();
    return {
        .backend = "scripted", .version = "1", .traits = {declares, declares, declares, declares}};
  }

  std::unique_ptr<Prepared> prepare(const Call& call) override {
    if (call.op != "scale")
      return std::make_unique<ScriptedCall>(call, ReferenceBackend::prepare(call));
    return std::make_unique<ScriptedCall>(call, std::make_unique<Scaling>(call));
  }

  std::vector<Operator> own_operators() override {
    return {{.name = "scale",
             .summary = "data times a factor",
             .params = {{"data"}, {"factor", ParamKind::real, Presence::optional, "2"}},
             .describe = [](Params& params) {
               return Signature{.inputs = {{"data", params.shape("data")}},
                                .outputs = {{"output", params.shape("data")}},
                                .forward = {1, tolerance_for(1)},
                                .backward = {},
                                .has_backward = false};
             }}};
  }
};

}  // namespace
}  // namespace opdiff

int main() {
  std::ofstream(opdiff::setting("STARTS"), std::ios::app) << '.';
  usleep(1000 * opdiff::parse_integer(opdiff::setting("START_MS")).value_or(0));
  opdiff::ScriptedBackend backend;
  return opdiff::serve(backend);
}
