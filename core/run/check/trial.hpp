#pragma once

#include <optional>
#include <vector>

#include "run/check/elements.hpp"
#include "runtime/device.hpp"

namespace nnrun::conformance {

/// In every byte of an output before a run. It reads as a huge number, so adding to it shows too.
inline constexpr std::byte poison{0xdb};

/// The arguments of one `run`.
struct Range {
  uint64_t first = 0;
  uint64_t end = UINT64_MAX;
  bool operator==(const Range&) const = default;
};

/// A program with all that it takes to run it.
struct Trial {
  Program program;
  /// For each buffer, what it holds at first; nothing for a local one.
  std::vector<Elements> contents;
  std::vector<Range> runs{Range{}};

  Operand input(Elements elements);
  Operand output(Type type, int64_t count) { return input({type, count, poison}); }
  Operand local(Type type, int64_t count);
  /// Appends another trial's buffers and instructions. Its runs must be this one's.
  void absorb(const Trial& other);

  bool writes(int32_t buffer) const;
  /// The set of types that its buffers have.
  uint64_t types() const;
  /// The program's listing, and the runs where they aren't the usual one.
  std::string text() const;
};

/// Calls `visit` on the result and each input of an instruction that names a buffer.
template <typename Instruction, typename Visit>
void for_each_view(Instruction& instruction, Visit visit) {
  if (instruction.out.buffer >= 0) visit(instruction.out);
  for (auto& input : instruction.in) {
    if (input.buffer >= 0) visit(input);
  }
}

/// What a trial left behind.
struct Outcome {
  std::vector<Elements> contents;
  /// For each buffer, the place of the first guard element that changed: negative, or past the end.
  std::vector<std::optional<int64_t>> breaches;
};

/// Prepares the trial once, with a guard on both sides of each bound buffer, and makes its runs.
Outcome execute(const Device& device, const Trial& trial);

struct Difference {
  int32_t buffer = 0;
  int64_t index = 0;  ///< Of the first element that differs. Outside the buffer, it is a guard.
  int64_t wrong_count = 0;
};

/// Looks at the buffers [first, end). A result may be any NaN where a NaN is expected; an input
/// must keep its very bits. What an instruction leaves undefined above a diagonal may be anything.
std::optional<Difference> first_difference(const Trial& trial, const Outcome& expected,
                                           const Outcome& actual, size_t first = 0,
                                           size_t end = SIZE_MAX);

}  // namespace nnrun::conformance
