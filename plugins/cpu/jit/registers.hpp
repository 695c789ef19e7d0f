#pragma once

#include <vector>

#include "cpu/jit/unroll.hpp"

namespace nnrun::cpu::jit {

/// Allocates vector registers along straight code. When none is free it evicts the instance that is
/// needed last (Belady's rule).
class Registers {
 public:
  /// The instructions that the allocator itself needs.
  class Moves {
   public:
    virtual ~Moves() = default;
    virtual void copy(int to, int from) = 0;
    virtual void spill(int slot, int from) = 0;
    virtual void reload(int to, int slot) = 0;
    virtual void rematerialize(int to, const Instance& instance) = 0;
  };

  Registers(const Unrolled& code, int count, Moves& moves);

  // The registers that these return stay as they are until `next`.
  int read(int instance);
  /// For a result, or without one for a temporary.
  int take(int instance = none);
  /// For a result that starts as a copy of `source`, which counts as read.
  int take_from(int instance, int source);
  /// Whether this is the last time that an instance is read.
  bool is_last_read(int instance) const { return reads_[instance].size() == 1; }
  /// Counts one read as done, and frees the register after the last.
  void finish_read(int instance);
  void next();

  int slots() const { return static_cast<int>(slot_is_free_.size()); }

 private:
  struct Home {
    int reg = none, slot = none;
  };

  void bring(int instance, int reg);
  void evict(int reg);

  const Unrolled& code_;
  Moves& moves_;
  std::vector<std::vector<size_t>>
      reads_;  ///< For each instance, the turns to come, the next last.
  std::vector<Home> homes_;
  std::vector<int> holders_;
  std::vector<bool> is_pinned_, slot_is_free_;
};

}  // namespace nnrun::cpu::jit
