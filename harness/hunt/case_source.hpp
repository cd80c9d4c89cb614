#pragma once

// Chooses what a hunt tries next: a blind draw, which follows from the seed and its number alone,
// or a neighbour of a case that has proved interesting.

#include <deque>
#include <set>

#include "harness/hunt/aten_samples.hpp"
#include "harness/runs/run_spec.hpp"
#include "harness/screen/screen.hpp"

namespace opdiff {

struct HuntGround {
  Selection selection;
  SamplesByOperator operators = {};  // one of the registry has no samples
  std::vector<Row> seeds = {};       // if there are any, only their neighbours are tried
  std::int64_t seed = 0;
  ShardChoice shard = {};
  bool varies_threads = false;
};

// Throws InputError if the filters leave no operator.
SamplesByOperator operators_to_hunt(Testbed& testbed, const Selection& selection);

// A HuntCandidate is cheap to make. Its row may take requests to a worker.
struct HuntCandidate {
  Origin origin = Origin::drawn;
  std::string case_text;  // the case to vary, or only an operator
  std::optional<Pass> pass = {};
  int variations = 0;
  std::int64_t visit = 0;  // how often the operator or the seed has had its turn
  std::uint64_t seed = 0;
};

class CaseSource {
 public:
  explicit CaseSource(HuntGround ground);

  const HuntGround& ground() const { return ground_; }

  // `draws` counts the blind ones.
  HuntCandidate next(std::int64_t& draws);

  // This changes nothing, so jobs may call it at once.
  std::optional<Row> row_for(const HuntCandidate& candidate, Screen& screen) const;

  // False for a row that has been tried, and mostly for one like those that the builds refuse.
  bool take(const Row& row, Origin origin);
  void learn_from(const Trial& trial);

 private:
  std::optional<Row> draw_row(const HuntCandidate& candidate, int attempt, Screen& screen,
                              Random& random) const;
  NamedTexts draw_axes(const std::string& op, bool is_plain, Random& random) const;
  void look_around(const Trial& trial, const std::string& reason, int most_cases, int neighbours);

  struct Refusals {
    double tries = 0;
    double refused = 0;
  };

  HuntGround ground_;
  std::vector<std::string> order_;  // of the operators, which take turns
  double most_cost_;
  Random random_;
  std::deque<HuntCandidate> neighbours_;
  std::set<std::pair<std::string, Pass>> taken_;
  std::map<std::string, int> visits_;  // by the reason to look around a case
  std::map<std::string, Refusals> refusals_;
};

}  // namespace opdiff
