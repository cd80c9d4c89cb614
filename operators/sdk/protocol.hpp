#pragma once

// opdiff and a worker talk in lines of text over a socket. This file has the constants and the
// encoding that both ends share; docs/protocol.md is the specification.

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "operators/core/case.hpp"

namespace opdiff {

constexpr int kProtocolVersion = 1;

// Descriptors a worker inherits. The channel is not stdout, where libraries print.
constexpr int kChannelFd = 3;
constexpr int kInputsFd = 4;   // read-only
constexpr int kOutputsFd = 5;  // outputs and state
constexpr int kLifelineFd = 6;
constexpr const char* kProtocolVariable = "OPDIFF_PROTOCOL";
constexpr const char* kForkVariable = "OPDIFF_MAY_FORK";
constexpr const char* kDeviceVariable = "OPDIFF_DEVICE";

// A guard of this size follows every tensor. Writing to it makes the row `wrong`.
constexpr std::size_t kGuardBytes = 4096;
constexpr std::size_t kLongestMessage = std::size_t{1} << 20;

enum class Timing { kernel, call, end_to_end };
inline std::vector<std::string> names_of(Timing /*tag*/) {
  return {"kernel", "call", "end-to-end"};
}

// WorkerTraits is what a worker declares about itself in `hello`. The coordinator plans its turns
// by these, and never guesses them from a name or a stopwatch.
struct WorkerTraits {
  bool allocates_results = false;  // each call takes its outputs from the worker's own heap
  bool starts_serially = false;    // its start runs on one thread, so two can start at once
  // These two hold for every program whose `ready` does not say otherwise.
  bool copies_tensors = false;
  bool is_sliceable = false;
};

// `fork` comes with these descriptors, which the new worker puts in the place of its own.
constexpr std::array<int, 3> kForkedFds = {kChannelFd, 1, kLifelineFd};

// One line: a verb, then NAME=VALUE fields. A name may repeat; unknown names are ignored.
struct Message {
  std::string verb;
  NamedTexts fields = {};

  Message& add(std::string name, std::string value);
  Message& add(std::string name, std::int64_t value);

  std::optional<std::string> find(std::string_view name) const;
  std::vector<std::string> every(std::string_view name) const;

  // These throw InputError for a missing or malformed field.
  std::string text(std::string_view name) const;
  std::int64_t integer(std::string_view name) const;
  double real(std::string_view name) const;
};

std::string encode(const Message& message);  // with the newline
Message decode(std::string_view line);

// send_message writes to a worker's own end of the channel.
void send_message(const Message& message);
// receive_message reads from it, and gives nothing once it is closed. `unread` is its buffer.
std::optional<Message> receive_message(std::string& unread);

void add_traits(Message& hello, const WorkerTraits& traits);
WorkerTraits traits_from(const Message& hello);

Message tensor_message(const TensorSpec& tensor);
TensorSpec tensor_from(const Message& message);

// How a worker describes a case of an operator of its own.
std::vector<Message> case_messages(const Case& described);
Case case_from(const std::vector<Message>& messages);

}  // namespace opdiff
