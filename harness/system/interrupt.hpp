#pragma once

#include <exception>

namespace opdiff {

struct Interrupted : std::exception {
  const char* what() const noexcept override { return "interrupted"; }
};

// From here on the first SIGINT or SIGTERM is only noted, and a second ends the process.
void catch_interrupts();

void throw_if_interrupted();

// Becomes readable on an interrupt, so that poll() cannot miss one. Negative until they are caught.
int interrupt_fd();

}  // namespace opdiff
