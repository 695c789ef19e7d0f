#include "run/check/trial.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <stdexcept>

#include "ir/listing.hpp"
#include "ir/nesting.hpp"
#include "run/check/points.hpp"

namespace nnrun::conformance {
namespace {

constexpr std::byte guard_byte{0xcd};
/// Wider than any vector, and a multiple of any, so that aligned views stay aligned.
constexpr int64_t guard_count = 64;

/// Memory starts with its buffer, so the front guard must be part of the buffer. The back guard
/// lies beyond it, where a plugin has no business even if it moves whole buffers.
Program with_front_guards(Program program) {
  for (nnrun_instruction& instruction : program.instructions()) {
    for_each_view(instruction, [&](nnrun_operand& view) {
      if (program.buffers()[view.buffer].storage == NNRUN_BOUND) view.offset += guard_count;
    });
  }
  for (nnrun_buffer& buffer : program.buffers()) {
    if (buffer.storage == NNRUN_BOUND) buffer.count += guard_count;
  }
  return program;
}

int64_t guard_bytes(Type type) {
  return guard_count * static_cast<int64_t>(nnrun_type_size(static_cast<uint32_t>(type)));
}

Memory upload(const Device& device, const Elements& elements) {
  Elements guarded(elements.type(), elements.count() + 2 * guard_count, guard_byte);
  std::ranges::copy(elements.bytes(), guarded.bytes().begin() + guard_bytes(elements.type()));
  Memory memory = device.allocate(guarded.bytes().size());
  memory.write(guarded.bytes());
  return memory;
}

/// Returns the first breach of a guard, if any.
std::optional<int64_t> download(const Memory& memory, Elements& elements) {
  Elements guarded(elements.type(), elements.count() + 2 * guard_count);
  memory.read_bytes(guarded.bytes());
  std::copy_n(guarded.bytes().begin() + guard_bytes(elements.type()), elements.bytes().size(),
              elements.bytes().begin());
  const uint64_t intact = Elements(elements.type(), 1, guard_byte)[0].bits;
  for (int64_t distance = 0; distance < guard_count; ++distance) {
    for (const int64_t index : {elements.count() + distance, -1 - distance}) {
      if (guarded[guard_count + index].bits != intact) return index;
    }
  }
  return std::nullopt;
}

/// `loops` are those that are still to be counted through, and `first` is where the others stand.
void mark_above_diagonal(const Program& program, const nnrun_instruction& it,
                         std::span<const size_t> loops, int64_t first, std::vector<bool>& marks) {
  if (!loops.empty()) {
    const int64_t stride = it.out.stride[NNRUN_AXIS_LOOP + loops.size() - 1];
    const int64_t count = stride == 0 ? 1 : program.instructions()[loops.back()].count;
    for (int64_t index = 0; index < count; ++index) {
      mark_above_diagonal(program, it, loops.first(loops.size() - 1), first + index * stride,
                          marks);
    }
    return;
  }
  for (int64_t m = 0; m < it.m; ++m) {
    for (int64_t n = m + 1; n < it.n; ++n) marks[first + element_at(it.out, {m, n})] = true;
  }
}

/// The elements of a buffer that some instruction leaves undefined.
std::vector<bool> undefined_in(const Program& program, int32_t buffer) {
  std::vector<bool> marks(program.buffers()[buffer].count);
  for_each_instruction(program.instructions(), [&](size_t index, const OpenLoops& loops) {
    const nnrun_instruction& it = program.instructions()[index];
    if (it.out.buffer == buffer && is_lower(it)) mark_above_diagonal(program, it, loops, 0, marks);
  });
  return marks;
}

}  // namespace

Operand Trial::input(Elements elements) {
  contents.push_back(std::move(elements));
  return program.bound(contents.back().type(), contents.back().count());
}

Operand Trial::local(Type type, int64_t count) {
  contents.emplace_back(type, 0);
  return program.local(type, count);
}

void Trial::absorb(const Trial& other) {
  if (runs != other.runs) throw std::logic_error("trials with different runs can't be joined");
  const auto shift = static_cast<int32_t>(contents.size());
  for (nnrun_instruction instruction : other.program.instructions()) {
    for_each_view(instruction, [&](nnrun_operand& view) { view.buffer += shift; });
    program.append(instruction);
  }
  std::ranges::copy(other.program.buffers(), std::back_inserter(program.buffers()));
  std::ranges::copy(other.contents, std::back_inserter(contents));
}

bool Trial::writes(int32_t buffer) const {
  return std::ranges::any_of(program.instructions(),
                             [&](const nnrun_instruction& it) { return it.out.buffer == buffer; });
}

uint64_t Trial::types() const {
  uint64_t set = 0;
  for (const nnrun_buffer& buffer : program.buffers()) set |= NNRUN_BIT(buffer.type);
  return set;
}

std::string Trial::text() const {
  std::string lines = listing(program);
  if (runs == std::vector{Range{}}) return lines;
  constexpr size_t most_shown = 8;
  lines += fmt::format("{} runs:", runs.size());
  for (const Range& range : std::span(runs).first(std::min(runs.size(), most_shown))) {
    lines += range == Range{} ? " whole" : fmt::format(" [{}, {})", range.first, range.end);
  }
  return lines + (runs.size() > most_shown ? " ...\n" : "\n");
}

Outcome execute(const Device& device, const Trial& trial) {
  Program program = with_front_guards(trial.program);
  Bindings bindings;
  for (int32_t buffer = 0; buffer < std::ssize(trial.contents); ++buffer) {
    if (program.buffers()[buffer].storage != NNRUN_BOUND) continue;
    bindings.emplace(buffer, upload(device, trial.contents[buffer]));
  }
  const Executable executable = device.prepare(program, bindings);
  for (const Range& range : trial.runs) executable.run(range.first, range.end);
  Outcome outcome{trial.contents};
  outcome.breaches.resize(trial.contents.size());
  for (const auto& [buffer, memory] : bindings) {
    outcome.breaches[buffer] = download(memory, outcome.contents[buffer]);
  }
  device.finish();
  return outcome;
}

std::optional<Difference> first_difference(const Trial& trial, const Outcome& expected,
                                           const Outcome& actual, size_t first, size_t end) {
  for (size_t place = first; place < std::min(end, trial.contents.size()); ++place) {
    Difference difference{static_cast<int32_t>(place)};
    if (actual.breaches[place]) return Difference{difference.buffer, *actual.breaches[place], 1};
    const Elements& right = expected.contents[place];
    const Elements& given = actual.contents[place];
    if (right.bytes() == given.bytes()) continue;
    const bool is_result = trial.writes(difference.buffer);
    const std::vector<bool> is_undefined = undefined_in(trial.program, difference.buffer);
    for (int64_t index = right.count() - 1; index >= 0; --index) {
      if (is_undefined[index]) continue;
      if (is_result ? right[index].same_as(given[index]) : right[index].bits == given[index].bits) {
        continue;
      }
      difference.index = index;
      ++difference.wrong_count;
    }
    if (difference.wrong_count > 0) return difference;
  }
  return std::nullopt;
}

}  // namespace nnrun::conformance
