#pragma once

// All processes that load a file share its physical pages, and which caches' sets those fall into
// is worth a few percent of a short call. Two copies of one library would so differ in every round.

namespace opdiff {

// Gives the process its own copy of each page of code that it has touched so far. That turns a
// file's luck into a process's, which the rounds average out. Before Linux 5.14, or where the
// system forbids writable code, nothing is copied.
void copy_touched_code();

}  // namespace opdiff
