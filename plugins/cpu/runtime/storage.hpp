#pragma once

#include <deque>
#include <map>
#include <span>
#include <vector>

#include "cpu/passes/lowering.hpp"
#include "cpu/runtime/step.hpp"
#include "sdk/host_memory.hpp"

namespace nnrun::cpu {

/// The memory behind a program. Threads share bound buffers, constants and most local buffers.
/// Each has an arena, which holds the local buffers of the member that it runs, then scratch.
class Storage {
 public:
  Storage(const Lowering& lowering, std::span<sdk::Memory* const> bindings);

  /// Whether a buffer has no memory here, because its group keeps it in scratch.
  bool is_private(const sdk::Operand& operand) const {
    return operand.buffer >= 0 && is_private_[operand.buffer];
  }
  /// Of a private buffer, only the type and the strides mean anything.
  View view(const sdk::Operand& operand);

  uint64_t scratch_start() const { return scratch_start_; }
  /// Makes the arenas of the first `threads` at least this large.
  void reserve_arenas(int threads, uint64_t bytes);
  /// Follows the last reservation.
  void allocate_arenas();
  int64_t arena(int thread) const { return reinterpret_cast<intptr_t>(arenas_[thread].data()); }

 private:
  void place_locals(const Lowering& lowering, bool in_arena);

  std::vector<bool> is_private_;
  std::vector<View> buffers_;
  std::deque<sdk::HostMemory> locals_;
  std::deque<uint64_t> constants_;
  uint64_t scratch_start_ = 0;
  std::vector<uint64_t> arena_bytes_;
  std::deque<sdk::HostMemory> arenas_;
};

/// Hands out a tile's scratch, lowest address first so that it stays in the L1 cache.
class Scratch {
 public:
  explicit Scratch(uint64_t start) : start_(start), end_(start) {}

  View allocate(uint32_t type, int64_t count);
  void release(const View& view) { taken_.erase(view.block.first); }
  /// Releases all that was taken since it was as `earlier`.
  void rewind(const Scratch& earlier) { taken_ = earlier.taken_; }
  /// The end of all that was ever handed out.
  uint64_t end() const { return end_; }

 private:
  uint64_t start_;
  uint64_t end_;
  std::map<uint64_t, uint64_t> taken_;  ///< From start to end.
};

}  // namespace nnrun::cpu
