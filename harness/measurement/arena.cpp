#include "harness/measurement/arena.hpp"

#include <fcntl.h>
#include <sys/mman.h>

#include <algorithm>
#include <bit>

#include "harness/system/files.hpp"
#include "operators/core/fill.hpp"
#include "operators/sdk/protocol.hpp"

namespace opdiff {
namespace {

constexpr std::size_t kGuardElements = kGuardBytes / sizeof(float);

// A multiple of every common page size.
constexpr std::size_t kAlignment = 65536;

std::size_t slot_bytes(const TensorSpec& tensor) {
  return (size_bytes(tensor) + kGuardBytes + kAlignment - 1) / kAlignment * kAlignment;
}

Descriptor make_memfd(const char* name) {
  return Descriptor(checked(memfd_create(name, MFD_CLOEXEC), "cannot make shared memory"));
}

void grow(const Descriptor& file, std::size_t bytes) {
  checked(ftruncate(file.get(), static_cast<off_t>(bytes)), "cannot make room for the tensors");
}

// Writing, unlike mapping, takes no page faults and reports a lack of memory as an error.
template <typename Produce>
void write_values(const Descriptor& file, std::size_t offset, std::size_t count, Produce produce) {
  constexpr std::size_t kPieceElements = 32768;
  std::vector<float> buffer(std::min(count, kPieceElements));
  for (std::size_t first = 0; first < count; first += kPieceElements) {
    const std::span piece(buffer.data(), std::min(kPieceElements, count - first));
    produce(first, piece);
    const ssize_t written = pwrite(file.get(), piece.data(), piece.size_bytes(),
                                   static_cast<off_t>(offset + first * sizeof(float)));
    if (written != static_cast<ssize_t>(piece.size_bytes())) checked(-1, "cannot fill a tensor");
  }
}

void write_initial_values(const Descriptor& file, const std::string& owner,
                          const PlacedTensor& tensor) {
  const std::uint64_t seed = seed_of(owner + "/" + tensor.spec.name);
  write_values(file, tensor.offset, element_count(tensor.spec),
               [&](auto first, auto piece) { fill_values(tensor.spec, seed, first, piece); });
}

}  // namespace

std::span<const float> TensorView::values() const {
  return {static_cast<const float*>(mapping.data()), element_count(spec)};
}

bool TensorView::guard_is_intact() const {
  const float* guard = values().data() + values().size();
  return std::all_of(guard, guard + kGuardElements, [](float value) {
    return std::bit_cast<std::uint32_t>(value) == kPoisonBits;
  });
}

Arena::Arena(std::size_t kept_bytes)
    : inputs_(make_memfd("opdiff-inputs")),
      read_only_inputs_(checked(
          open(("/proc/self/fd/" + std::to_string(inputs_.get())).c_str(), O_RDONLY | O_CLOEXEC),
          "cannot reopen shared memory")),
      outputs_(make_memfd("opdiff-outputs")),
      kept_limit_bytes_(kept_bytes) {
  grow(inputs_, inputs_end_ = stopped_ns_.size() * kAlignment);
}

std::int64_t Arena::stopped_time_offset(std::size_t side) {
  return static_cast<std::int64_t>(side * kAlignment);
}

void Arena::add_stopped_time(std::size_t side, std::int64_t ns) {
  std::int64_t& total_ns = stopped_ns_.at(side);
  total_ns += ns;
  checked(pwrite(inputs_.get(), &total_ns, sizeof total_ns, stopped_time_offset(side)),
          "cannot write to shared memory");
}

std::vector<PlacedTensor> Arena::place(const std::string& owner,
                                       const std::vector<TensorSpec>& tensors) {
  ++uses_;
  std::vector<PlacedTensor> placed;
  std::size_t end = 0;
  for (const TensorSpec& tensor : tensors) {
    if (tensor.role == Role::input) {
      placed.push_back({tensor, place_input(owner, tensor)});
      continue;
    }
    placed.push_back({tensor, end});
    end += slot_bytes(tensor);
    if (end > outputs_end_) grow(outputs_, outputs_end_ = end);
    if (tensor.role == Role::state) write_initial_values(outputs_, owner, placed.back());
  }
  return placed;
}

Program Arena::program_for(const Row& row) {
  ProgramCall call{format_case({row.op, row.params.all()}), row.signature.pass, {}, {}};
  std::vector<TensorSpec> tensors = row.signature.inputs;
  for (const TensorSpec& input : row.signature.inputs) call.inputs.push_back(input.name);
  for (const TensorSpec& output : row.signature.outputs) {
    call.outputs.push_back(output.name);
    tensors.push_back(output);
  }
  return {place(row.case_text, tensors), {call}};
}

void Arena::reset_written(const std::string& owner, const Program& program) const {
  for (const PlacedTensor& tensor : program.tensors) {
    if (tensor.spec.role == Role::input) continue;
    write_values(outputs_, tensor.offset, element_count(tensor.spec) + kGuardElements,
                 [](auto /*first*/, auto piece) {
                   std::fill(piece.begin(), piece.end(), std::bit_cast<float>(kPoisonBits));
                 });
    if (tensor.spec.role == Role::state) write_initial_values(outputs_, owner, tensor);
  }
}

TensorView Arena::view(const PlacedTensor& tensor) const {
  const Descriptor& file = tensor.spec.role == Role::input ? inputs_ : outputs_;
  return {tensor.spec,
          Mapping(file.get(), tensor.offset, size_bytes(tensor.spec) + kGuardBytes, false)};
}

std::size_t Arena::place_input(const std::string& owner, const TensorSpec& tensor) {
  const std::string key = owner + "/" + tensor.name;
  if (!kept_.contains(key)) {
    const std::size_t bytes = slot_bytes(tensor);
    make_room(bytes);
    const std::size_t offset = std::exchange(inputs_end_, inputs_end_ + bytes);
    grow(inputs_, inputs_end_);
    write_initial_values(inputs_, owner, {tensor, offset});
    kept_[key] = {offset, bytes};
    kept_bytes_ += bytes;
  }
  kept_[key].last_use = uses_;
  return kept_[key].offset;
}

// The file only grows; a dropped input leaves a hole, which costs no memory.
void Arena::make_room(std::size_t bytes) {
  while (!kept_.empty() && kept_bytes_ + bytes > kept_limit_bytes_) {
    const auto oldest = std::min_element(kept_.begin(), kept_.end(), [](auto& left, auto& right) {
      return left.second.last_use < right.second.last_use;
    });
    const KeptInput& input = oldest->second;
    if (input.last_use == uses_) return;
    checked(fallocate(inputs_.get(), FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE,
                      static_cast<off_t>(input.offset), static_cast<off_t>(input.bytes)),
            "cannot free a tensor");
    kept_bytes_ -= input.bytes;
    kept_.erase(oldest);
  }
}

}  // namespace opdiff
