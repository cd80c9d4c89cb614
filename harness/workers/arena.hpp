#pragma once

// The arena is the shared memory that holds a run's tensors. opdiff fills the inputs there, and
// both builds' workers map the same pages, so both compute on the same bytes.

#include <array>
#include <cstdint>
#include <map>
#include <span>
#include <string>
#include <vector>

#include "harness/suites/rows.hpp"
#include "harness/system/descriptor.hpp"
#include "operators/core/elements.hpp"
#include "operators/sdk/mapping.hpp"

namespace opdiff {

struct PlacedTensor {
  TensorSpec spec;
  std::size_t offset = 0;  // in the inputs' file for Role::input, else in the outputs'
  bool is_temporary = false;
};

// A program is what a worker is asked to prepare: a list of calls over named tensors.
struct Program {
  std::vector<PlacedTensor> tensors;
  std::vector<ProgramCall> calls;
  bool times_parts = false;  // of the model that is its call
};

// Repeated, these are a NaN of every type, and one that no arithmetic makes. So an element left
// unwritten is told from a bad one.
constexpr std::uint16_t kPoisonBits = 0x7FFD;
bool is_poison(std::span<const std::byte> bytes);

// A tensor as the coordinator reads it.
struct TensorView {
  TensorSpec spec;
  Mapping mapping;

  Elements values() const { return {spec, mapping.data()}; }
  bool guard_is_intact() const;
};

// All tensors, in two memfds that every worker inherits: both sides touch the same physical pages,
// and nothing outlives the processes. (A container's /dev/shm would hold only 64 MB.)
class Arena {
 public:
  // Inputs are kept from round to round while they fit in `kept_bytes`.
  explicit Arena(std::size_t kept_bytes);

  int read_only_inputs_fd() const { return read_only_inputs_.get(); }
  int outputs_fd() const { return outputs_.get(); }

  // Values follow from `owner` and each tensor's name. Outputs and state share their place with
  // those of every other program.
  std::vector<PlacedTensor> place(const std::string& owner, const std::vector<TensorSpec>& tensors);
  Program program_for(const Row& row);
  // For calls whose results nobody reads. An input that is not kept is not made anew, but lies in a
  // stock of values of its kind, which all rows share.
  Program unchecked_program_for(const Row& row);

  // Before a checked call: outputs and guards are poisoned, and state is restored.
  void reset_written(const std::string& owner, const Program& program) const;

  // From now on the owner's tensor of that name starts with these values, not with seeded ones.
  void give(const std::string& owner, const std::string& name, const Elements& values);

  // The tensor must be row-major, and of the values' type and size.
  void write(const PlacedTensor& tensor, const Elements& values) const;
  // Reads what a worker with tensors of its own has left in the outputs' file. It is empty if the
  // file has no such part.
  std::vector<double> read_results(std::int64_t offset, std::int64_t count) const;

  TensorView view(const PlacedTensor& tensor) const;

  // The inputs' file starts with a running total for each side, of the time it was stopped in
  // mid-call.
  static std::int64_t stopped_time_offset(std::size_t side);
  void add_stopped_time(std::size_t side, std::int64_t ns);

 private:
  struct KeptInput {
    std::size_t offset = 0;
    std::size_t bytes = 0;
    std::uint64_t last_use = 0;
  };

  std::vector<PlacedTensor> place(const std::string& owner, const std::vector<TensorSpec>& tensors,
                                  bool takes_stock);
  Program make_program(const Row& row, bool takes_stock);
  std::size_t place_in_stock(const TensorSpec& tensor, std::size_t position);
  KeptInput append_input(const std::string& owner, const TensorSpec& tensor);
  void free_pages(const KeptInput& input);
  std::size_t place_input(const std::string& owner, const TensorSpec& tensor);
  void write_initial_values(const std::string& owner, const PlacedTensor& tensor) const;
  const Descriptor& file_of(const TensorSpec& tensor) const {
    return tensor.role == Role::input ? inputs_ : outputs_;
  }
  void make_room(std::size_t bytes);

  Descriptor inputs_;
  Descriptor read_only_inputs_;
  Descriptor outputs_;
  std::map<std::string, KeptInput> kept_;
  std::map<std::string, KeptInput> stocks_;
  std::map<std::string, Elements> given_;
  std::size_t kept_limit_bytes_;
  std::size_t kept_bytes_ = 0;
  std::size_t inputs_end_ = 0;
  std::size_t outputs_end_ = 0;
  std::uint64_t uses_ = 0;
  std::array<std::int64_t, 2> stopped_ns_{};
};

}  // namespace opdiff
