#include "operators/sdk/forking.hpp"

#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cerrno>
#include <cstdio>
#include <cstring>

#include <sys/stat.h>
#include "operators/sdk/protocol.hpp"

namespace opdiff {
namespace {

using Descriptors = std::array<int, kForkedFds.size()>;

// `fork` is the only request that a parent gets, so its text need not be read.
std::optional<Descriptors> await_request() {
  std::array<char, 64> text{};
  alignas(cmsghdr) std::array<char, CMSG_SPACE(sizeof(Descriptors))> control{};
  iovec piece{text.data(), text.size()};
  msghdr header{};
  header.msg_iov = &piece;
  header.msg_iovlen = 1;
  header.msg_control = control.data();
  header.msg_controllen = control.size();
  ssize_t count = 0;
  do {
    count = recvmsg(kChannelFd, &header, 0);
  } while (count < 0 && errno == EINTR);
  if (count <= 0 || header.msg_controllen < CMSG_LEN(sizeof(Descriptors))) return std::nullopt;
  Descriptors received{};
  std::memcpy(received.data(), CMSG_DATA(CMSG_FIRSTHDR(&header)), sizeof received);
  return received;
}

// What a wrapper script has sent to a file, such as a library's verbose log, stays there.
void take_places(const Descriptors& received) {
  const auto replace = [](int descriptor, int place) {
    struct stat status {};
    if (fstat(place, &status) != 0 || !S_ISREG(status.st_mode)) dup2(descriptor, place);
  };
  for (std::size_t i = 0; i < received.size(); ++i) {
    replace(received[i], kForkedFds[i]);
    if (kForkedFds[i] == STDOUT_FILENO) replace(received[i], STDERR_FILENO);
  }
}

// Like fork(), but the process in between ends, so that opdiff inherits the new one.
pid_t fork_orphan() {
  std::array<int, 2> ends{};
  if (pipe(ends.data()) != 0) return -1;
  pid_t orphan = -1;
  const pid_t between = fork();
  if (between == 0) {
    orphan = fork();
    if (orphan != 0) _exit(write(ends[1], &orphan, sizeof orphan) < 0 ? 1 : 0);
  }
  close(ends[1]);
  if (between > 0) {
    if (read(ends[0], &orphan, sizeof orphan) <= 0) orphan = -1;
    waitpid(between, nullptr, 0);
  }
  close(ends[0]);
  return orphan;
}

}  // namespace

void serve_forks() {
  (void)std::fflush(stdout);
  send_message(Message{"hello"}.add("protocol", kProtocolVersion).add("forks", 1));
  while (const std::optional<Descriptors> received = await_request()) {
    const pid_t pid = fork_orphan();
    if (pid == 0) take_places(*received);
    for (const int descriptor : *received) close(descriptor);
    if (pid == 0) return;
    send_message(pid > 0 ? Message{"forked"}.add("pid", pid)
                         : Message{"error"}.add("reason", "cannot fork a worker"));
  }
  _exit(0);
}

}  // namespace opdiff
