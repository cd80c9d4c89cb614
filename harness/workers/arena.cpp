#include "harness/workers/arena.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/mman.h>

#include <algorithm>
#include <cmath>

#include "harness/system/files.hpp"
#include "operators/core/enum_names.hpp"
#include "operators/core/fill.hpp"
#include "operators/sdk/protocol.hpp"

namespace opdiff {
namespace {

// A multiple of every common page size.
constexpr std::size_t kAlignment = 65536;

std::size_t slot_bytes(const TensorSpec& tensor) {
  return (size_bytes(tensor) + kGuardBytes + kAlignment - 1) / kAlignment * kAlignment;
}

// The seals keep a worker from truncating the file, after which reading a mapped tensor would kill
// opdiff with SIGBUS.
Descriptor make_memfd(const char* name) {
  Descriptor file(
      checked(memfd_create(name, MFD_CLOEXEC | MFD_ALLOW_SEALING), "cannot make shared memory"));
  checked(fcntl(file.get(), F_ADD_SEALS, F_SEAL_SHRINK | F_SEAL_SEAL), "cannot seal shared memory");
  return file;
}

// The seals refuse the new size only if a worker has already made the file longer than that.
void grow(const Descriptor& file, std::size_t bytes) {
  if (ftruncate(file.get(), static_cast<off_t>(bytes)) != 0 && errno != EPERM)
    checked(-1, "cannot make room for the tensors");
}

constexpr std::size_t kPieceBytes = 131072;

// Writing, unlike mapping, takes no page faults and reports a lack of memory as an error.
void write_bytes(const Descriptor& file, std::size_t offset, std::span<const std::byte> bytes) {
  for (std::size_t first = 0; first < bytes.size(); first += kPieceBytes) {
    const std::size_t count = std::min(kPieceBytes, bytes.size() - first);
    if (pwrite(file.get(), bytes.data() + first, count, static_cast<off_t>(offset + first)) !=
        static_cast<ssize_t>(count))
      checked(-1, "cannot fill a tensor");
  }
}

void write_poison(const Descriptor& file, std::size_t offset, std::size_t bytes) {
  static const std::vector<std::uint16_t> poison(kPieceBytes / 2, kPoisonBits);
  for (std::size_t first = 0; first < bytes; first += kPieceBytes)
    write_bytes(file, offset + first,
                std::as_bytes(std::span(poison)).first(std::min(kPieceBytes, bytes - first)));
}

}  // namespace

bool is_poison(std::span<const std::byte> bytes) {
  const auto* halves = reinterpret_cast<const std::uint16_t*>(bytes.data());
  return std::all_of(halves, halves + bytes.size() / 2,
                     [](std::uint16_t bits) { return bits == kPoisonBits; });
}

bool TensorView::guard_is_intact() const {
  const std::span guard(static_cast<const std::byte*>(mapping.data()) + size_bytes(spec),
                        kGuardBytes);
  // After an odd number of bytes, the guard starts in the middle of the pattern.
  const std::size_t odd = size_bytes(spec) % 2;
  return (odd == 0 || guard[0] == std::byte{kPoisonBits >> 8U}) && is_poison(guard.subspan(odd));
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
  return place(owner, tensors, false);
}

std::vector<PlacedTensor> Arena::place(const std::string& owner,
                                       const std::vector<TensorSpec>& tensors, bool takes_stock) {
  ++uses_;
  std::vector<PlacedTensor> placed;
  std::size_t end = 0;
  for (const TensorSpec& tensor : tensors) {
    if (tensor.role == Role::input) {
      const std::string key = owner + "/" + tensor.name;
      const bool is_stock = takes_stock && !kept_.contains(key) && !given_.contains(key);
      placed.push_back(
          {tensor, is_stock ? place_in_stock(tensor, placed.size()) : place_input(owner, tensor)});
      continue;
    }
    placed.push_back({tensor, end});
    end += slot_bytes(tensor);
    if (end > outputs_end_) grow(outputs_, outputs_end_ = end);
    if (tensor.role == Role::state) write_initial_values(owner, placed.back());
  }
  return placed;
}

Program Arena::program_for(const Row& row) {
  return make_program(row, false);
}

Program Arena::unchecked_program_for(const Row& row) {
  return make_program(row, true);
}

Program Arena::make_program(const Row& row, bool takes_stock) {
  if (role_of(row) != ModelRole::plain)
    return {{}, {{row.use.listed.value().model_case, Pass::forward, {}, {}}}};
  if (has_own_tensors(row.signature)) return {{}, {{row.case_text, row.signature.pass, {}, {}}}};
  ProgramCall call{format_case({row.op, row.params.all()}), row.signature.pass, {}, {}};
  std::vector<TensorSpec> tensors = row.signature.inputs;
  for (const TensorSpec& input : row.signature.inputs) call.inputs.push_back(input.name);
  for (const TensorSpec& output : row.signature.outputs) {
    call.outputs.push_back(output.name);
    tensors.push_back(output);
  }
  const auto& [calls, temporaries] = row.signature.composition;
  tensors.insert(tensors.end(), temporaries.begin(), temporaries.end());
  Program program{place(row.case_text, tensors, takes_stock),
                  calls.empty() ? std::vector{call} : calls};
  for (PlacedTensor& tensor : std::span(program.tensors).last(temporaries.size()))
    tensor.is_temporary = true;
  return program;
}

void Arena::reset_written(const std::string& owner, const Program& program) const {
  for (const PlacedTensor& tensor : program.tensors) {
    if (tensor.spec.role == Role::input) continue;
    write_poison(outputs_, tensor.offset, size_bytes(tensor.spec) + kGuardBytes);
    if (tensor.spec.role == Role::state) write_initial_values(owner, tensor);
  }
}

void Arena::give(const std::string& owner, const std::string& name, const Elements& values) {
  given_.insert_or_assign(owner + "/" + name, values.copied());
}

void Arena::write(const PlacedTensor& tensor, const Elements& values) const {
  write_bytes(file_of(tensor.spec), tensor.offset, values.bytes());
}

void Arena::write_initial_values(const std::string& owner, const PlacedTensor& tensor) const {
  const std::string key = owner + "/" + tensor.spec.name;
  if (const auto given = given_.find(key); given != given_.end())
    return write(tensor, given->second);
  const std::size_t bytes = size_bytes(tensor.spec);
  const std::uint64_t seed = seed_of(key);
  std::vector<std::byte> buffer(std::min(bytes, kPieceBytes));
  for (std::size_t first = 0; first < bytes; first += kPieceBytes) {
    const std::span piece(buffer.data(), std::min(kPieceBytes, bytes - first));
    fill_elements(tensor.spec, seed, first / element_bytes(tensor.spec.type), piece);
    write_bytes(file_of(tensor.spec), tensor.offset + first, piece);
  }
}

std::vector<double> Arena::read_results(std::int64_t offset, std::int64_t count) const {
  constexpr std::int64_t kMostValues = std::int64_t{1} << 24;
  std::vector<double> values(
      static_cast<std::size_t>(std::clamp<std::int64_t>(count, 0, kMostValues)));
  const std::size_t bytes = values.size() * sizeof(double);
  if (pread(outputs_.get(), values.data(), bytes, offset) != static_cast<ssize_t>(bytes)) return {};
  return values;
}

TensorView Arena::view(const PlacedTensor& tensor) const {
  return {tensor.spec, Mapping(file_of(tensor.spec).get(), tensor.offset,
                               size_bytes(tensor.spec) + kGuardBytes, false)};
}

std::size_t Arena::place_input(const std::string& owner, const TensorSpec& tensor) {
  const std::string key = owner + "/" + tensor.name;
  if (!kept_.contains(key)) {
    make_room(slot_bytes(tensor));
    kept_[key] = append_input(owner, tensor);
    kept_bytes_ += kept_[key].bytes;
  }
  kept_[key].last_use = uses_;
  return kept_[key].offset;
}

// Every fill gives an element its value by its index alone, so the start of a longer tensor serves.
// A stock for each of a call's inputs keeps those apart in memory.
std::size_t Arena::place_in_stock(const TensorSpec& tensor, std::size_t position) {
  // Magnitudes follow the sizes, and would each need a stock. The nearest power of two serves.
  const TensorSpec values{.name = std::to_string(position),
                          .shape = {static_cast<std::int64_t>(element_count(tensor))},
                          .fill = tensor.fill,
                          .type = tensor.type,
                          .classes = tensor.classes,
                          .magnitude = std::exp2(std::round(std::log2(tensor.magnitude))),
                          .last_bit = tensor.last_bit};
  const std::string owner =
      fmt::format("stock of {} {} {} {} {}", name_of(tensor.type), name_of(tensor.fill),
                  tensor.classes, values.magnitude, static_cast<int>(tensor.last_bit));
  KeptInput& stock = stocks_[owner + "/" + values.name];
  if (stock.bytes < slot_bytes(values)) {
    if (stock.bytes > 0) free_pages(stock);
    stock = append_input(owner, values);
  }
  return stock.offset;
}

Arena::KeptInput Arena::append_input(const std::string& owner, const TensorSpec& tensor) {
  const std::size_t bytes = slot_bytes(tensor);
  const std::size_t offset = std::exchange(inputs_end_, inputs_end_ + bytes);
  grow(inputs_, inputs_end_);
  write_initial_values(owner, {tensor, offset});
  return {offset, bytes};
}

void Arena::free_pages(const KeptInput& input) {
  checked(fallocate(inputs_.get(), FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE,
                    static_cast<off_t>(input.offset), static_cast<off_t>(input.bytes)),
          "cannot free a tensor");
}

// The file only grows; a dropped input leaves a hole, which costs no memory.
void Arena::make_room(std::size_t bytes) {
  while (!kept_.empty() && kept_bytes_ + bytes > kept_limit_bytes_) {
    const auto oldest = std::ranges::min_element(kept_, [](auto& left, auto& right) {
      return left.second.last_use < right.second.last_use;
    });
    if (oldest->second.last_use == uses_) return;
    free_pages(oldest->second);
    kept_bytes_ -= oldest->second.bytes;
    kept_.erase(oldest);
  }
}

}  // namespace opdiff
