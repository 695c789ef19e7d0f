#pragma once

#include <array>
#include <optional>
#include <vector>

#include "ir/named_program.hpp"
#include "ir/rewriting.hpp"
#include "runtime/device.hpp"

namespace nnrun {

/// Where a run of a program slice stands.
struct Position {
  /// Of the loops that the host drives, outermost first.
  std::array<int64_t, NNRUN_MAX_DEPTH> iterations{};
  /// For a program slice that has the ranged loop in it.
  uint64_t first = 0, end = UINT64_MAX;
};

/// Some of a program's instructions, written for one member, with the memory of its bound buffers.
struct Passage {
  NamedProgram program;
  Bindings bindings;
  /// The counts of the loops that were around the instructions. Their operands still step along
  /// those.
  std::vector<int64_t> loops;

  /// A new buffer of each member's own, bound to `memory`.
  Operand bind(Type type, int64_t count, const Memory& memory);
};

/// A passage made ready to run at any iteration of the loops around it. A program has one ranged
/// loop, which stands in for one of them. Along the others, the host tells iotas where they start;
/// for anything else that steps along them, the passage is prepared anew.
class ProgramSlice {
 public:
  ProgramSlice(Device device, int64_t members, Passage passage);

  void run(const Position& position);

 private:
  void choose_axes();
  void let_the_host_start_iotas();
  void prepare(const Position& position);

  Device device_;
  int64_t members_;
  Passage passage_;
  size_t ranged_ = 0;
  std::vector<size_t> fixed_;
  std::vector<nnrun_operand> iotas_;  ///< The patterns of those that the host starts
  std::optional<Memory> iota_starts_;
  std::optional<Executable> executable_;
  Position prepared_for_;
};

}  // namespace nnrun
