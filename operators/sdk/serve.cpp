// The worker's side of the protocol.

#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <cstdio>
#include <cstdlib>
#include <utility>

#include "operators/core/enum_names.hpp"
#include "operators/core/text.hpp"
#include "operators/sdk/call_list.hpp"
#include "operators/sdk/forking.hpp"
#include "operators/sdk/heap.hpp"
#include "operators/sdk/mapping.hpp"
#include "operators/sdk/own_process.hpp"
#include "operators/sdk/timing_loop.hpp"

namespace opdiff {
namespace {

// `hello` is a worker's first message. It lists the build's version, the files that were loaded and
// the CPUs of each thread, so that opdiff can check that it is timing what the user named.
Message hello_message(Backend& backend) {
  const BuildIdentity identity = backend.identify();
  backend.wake_threads();  // so that there are threads to report
  Message hello{"hello"};
  hello.add("protocol", kProtocolVersion)
      .add("pid", getpid())
      .add("backend", identity.backend)
      .add("version", identity.version)
      .add("library", identity.library)
      .add("threads", identity.threads)
      .add("tick_ns", std::max(clock_tick_ns(), identity.least_tick_ns));
  add_traits(hello, identity.traits);
  for (const auto& [name, value] : identity.details) {
    hello.add("detail", std::string(name).append("=").append(value));
  }
  for (const Operator& op : backend.own_operators()) hello.add("operator", op.name);
  for (const std::string& name : backend.attributes()) hello.add("attribute", name);
  for (const pid_t thread : thread_ids()) {
    std::vector<std::string> cpus;
    for (const int cpu : cpus_of(thread)) cpus.push_back(std::to_string(cpu));
    hello.add("mask", join(cpus, ","));
  }
  for (const std::string& file : loaded_files()) hello.add("file", file);
  return hello;
}

// Members are destroyed last to first, so the library lets go of the tensors before they vanish.
struct Program {
  std::vector<Mapping> mappings;
  std::vector<Tensor> tensors;
  std::vector<Call> calls;
  std::unique_ptr<Prepared> prepared;
};

struct ServerState {
  std::vector<Message> declared;  // tensors and calls, awaiting `prepare`
  std::unique_ptr<Program> program;
};

void map_tensor(Program& program, const Message& message) {
  const TensorSpec spec = tensor_from(message);
  const bool writable = spec.role != Role::input;
  program.mappings.emplace_back(writable ? kOutputsFd : kInputsFd, message.integer("offset"),
                                size_bytes(spec) + kGuardBytes, writable);
  program.tensors.push_back({spec, program.mappings.back().data()});
}

std::vector<Tensor> named_tensors(const Program& program, const std::vector<std::string>& names) {
  std::vector<Tensor> tensors;
  for (const std::string& name : names) {
    for (const Tensor& tensor : program.tensors) {
      if (tensor.spec.name == name) tensors.push_back(tensor);
    }
  }
  if (tensors.size() != names.size()) {
    throw InputError("each of " + join(names, ", ") + " must be declared once");
  }
  return tensors;
}

Call call_from(const Program& program, const Message& message) {
  const CaseRequest complete = parse_case(message.text("case"));
  return {complete.op,
          parse_name<Pass>(message.text("pass"), "pass"),
          Params(complete.params),
          message.text("device"),
          named_tensors(program, message.every("input")),
          named_tensors(program, message.every("output"))};
}

Message prepare_program(Backend& backend, ServerState& state) {
  state.program.reset();
  auto program = std::make_unique<Program>();
  for (const Message& message : std::exchange(state.declared, {})) {
    if (message.verb == "tensor") map_tensor(*program, message);
    if (message.verb == "call") program->calls.push_back(call_from(*program, message));
  }
  for (const Call& call : program->calls) {
    if (!backend.takes_any_tensors()) require_plain(call);
  }
  backend.wake_threads();
  const std::int64_t start_ns = now_ns();
  program->prepared = backend.prepare_list(program->calls);
  program->prepared->upload();
  const std::int64_t prepare_ns = now_ns() - start_ns;
  state.program = std::move(program);
  const Prepared& prepared = *state.program->prepared;
  Message ready{"ready"};
  ready.add("kernel", prepared.kernel())
      .add("prepare_ns", prepare_ns)
      .add("sliceable", prepared.stops_with_process() ? 1 : 0)
      .add("copies", prepared.copies_tensors() ? 1 : 0);
  if (prepared.error_growth() > 1) ready.add("error_growth", format_real(prepared.error_growth()));
  return ready;
}

Message describe_case(Backend& backend, const Message& request) {
  const CaseRequest typed = parse_case(request.text("case"));
  for (const Operator& op : backend.own_operators()) {
    if (!equal_ignoring_case(op.name, typed.op)) continue;
    const std::vector<Message> messages = case_messages(resolve_case(op, typed.params));
    for (std::size_t i = 0; i + 1 < messages.size(); ++i) send_message(messages[i]);
    return messages.back();
  }
  throw Unsupported("the worker has no operator " + in_quotes(typed.op));
}

Message take_step(Backend& backend, Program& program, const Message& request) {
  auto* list = dynamic_cast<CallList*>(program.prepared.get());
  if (list == nullptr) {
    auto made = std::make_unique<CallList>(backend, program.calls);
    list = made.get();
    program.prepared = std::move(made);
  }
  Message reply{"times"};
  for (const std::int64_t call_ns :
       list->step(request.integer("first"), request.integer("count"),
                  parse_name<Timing>(request.text("timing"), "timing")))
    reply.add("ns", call_ns);
  return reply;
}

Message answer(Backend& backend, ServerState& state, const Message& request) {
  if (request.verb == "prepare") return prepare_program(backend, state);
  if (request.verb == "describe") return describe_case(backend, request);
  if (!state.program) throw InputError(in_quotes(request.verb) + " needs a prepared program");
  if (request.verb == "step") return take_step(backend, *state.program, request);
  Prepared& prepared = *state.program->prepared;
  if (request.verb == "time") {
    Message reply{"times"};
    for (const std::int64_t batch_ns :
         time_batches_ns(backend, prepared, state.program->tensors, timing_from(request))) {
      reply.add("ns", batch_ns);
    }
    if (const auto bytes = prepared.device_bytes()) reply.add("device_bytes", *bytes);
    std::vector<std::string> causes = {prepared.disturbance(), backend.disturbance()};
    std::erase(causes, "");
    if (!causes.empty()) reply.add("disturbed", join(causes, "; "));
    return reply;
  }
  if (request.verb == "upload") {
    prepared.upload_for_check();
  } else if (request.verb == "download") {
    prepared.download_for_check();
  } else if (request.verb == "release") {
    state.program.reset();
  } else {
    throw Unsupported("the worker does not know the request " + in_quotes(request.verb));
  }
  return {"done"};
}

template <typename Action>
Message reply_or_fault(Action action) {
  try {
    return action();
  } catch (const Unsupported& refusal) {
    return Message{"unsupported"}.add("reason", refusal.what());
  } catch (const std::exception& error) {
    return Message{"error"}.add("reason", error.what());
  }
}

}  // namespace

int serve(Backend& backend) {
  if (std::getenv(kProtocolVariable) == nullptr) {
    (void)std::fputs("This is an opdiff worker. Run it as: opdiff check worker:PATH\n", stderr);
    return 2;
  }
  if (backend.can_fork() && std::getenv(kForkVariable) != nullptr) serve_forks();
  const HeapBlocks before_hello = shuffle_heap();
  send_message(reply_or_fault([&] { return hello_message(backend); }));
  // The greeting has freed strings as long as the paths that it names.
  const HeapBlocks after_hello = shuffle_heap();
  ServerState state;
  std::string unread;
  while (const auto request = receive_message(unread)) {
    if (request->verb == "tensor" || request->verb == "call") {
      state.declared.push_back(*request);
      continue;
    }
    const Message reply = reply_or_fault([&] { return answer(backend, state, *request); });
    (void)std::fflush(stdout);  // what a library printed belongs to this request, not a later one
    send_message(reply);
  }
  return 0;
}

}  // namespace opdiff
