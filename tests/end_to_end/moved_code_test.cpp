#include "tests/support/checks.hpp"
#include "tests/support/scratch.hpp"

namespace opdiff {
namespace {

// The slowdown is injected, since whether a move changes a time depends on the processor.
std::string note_against(const std::string& worker, const std::string& op = "relu") {
  const std::string prefix = "worker:" OPDIFF_BINARY_DIR "/tests/";
  const RowResult row = Scratch()
                            .stored_run({"compare", prefix + "placed-worker", prefix + worker,
                                         "--case", op + ":data=100000", "--pass", "forward",
                                         "--threads", "1", "--inject", "900%"})
                            .rows.at(0);
  REQUIRE(row.verdict == Verdict::slower);
  return note_of(row, NoteKind::code_moved);
}

TEST_CASE("a changed row says so if its instructions are the same and only moved") {
  CHECK_CONTAINS(note_against("moved-worker"), "the linker moved 'rectify'");
  CHECK_CONTAINS(note_against("moved-worker", "sin"), "the linker moved 'sine'");
  CHECK(note_against("edited-worker") == "");
  CHECK(note_against("placed-worker") == "");
}

}  // namespace
}  // namespace opdiff
