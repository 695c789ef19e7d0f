#pragma once

#include <map>
#include <optional>
#include <set>

#include "gpu/codegen/expressions.hpp"
#include "gpu/target.hpp"
#include "sdk/plan.hpp"

namespace nnrun::gpu {

/// Where a row kernel's buffers lie, and when its threads must wait for each other.
class RowMemory {
 public:
  enum class Home { registers, shared, global };

  /// Private buffers that aren't among `read_back` never leave the registers. `cache_bytes` of
  /// shared memory are free for `take_cache`.
  RowMemory(const sdk::Plan& plan, const Target& target, int threads,
            const std::set<int>& read_back, int64_t cache_bytes);

  Home home(int buffer) const;
  /// The operand as it lies in its home.
  Operand placed(const Operand& operand) const;

  /// The most elements that a staging area holds.
  int64_t staging_capacity(uint32_t type) const;
  /// A buffer in shared memory through which threads pass a vector, valid until the next call but
  /// one. `in_use` is a staging area that must stay as it is, or -1.
  int next_staging_area(uint32_t type, int64_t count, int in_use);

  /// A new buffer in shared memory, if there is room.
  std::optional<int> take_cache(uint32_t type, int64_t count);

  /// These note an access, and return the barrier that must come before it, if any.
  Code before_read(int buffer);
  Code before_write(int buffer);
  /// A barrier, unless nothing has happened since the last.
  Code settle();
  /// Notes a read that no write of this kernel can disturb.
  void note_use(int buffer) { read_.insert(buffer); }

  const std::set<int>& buffers_read() const { return read_; }
  /// Binds the pointers into shared memory, and sets the size of the pool.
  Code bind_shared(int64_t& shared_bytes) const;

 private:
  struct SharedBuffer {
    uint32_t type;
    int64_t count;
  };

  const sdk::Plan& plan_;
  int64_t shared_bytes_;
  int threads_;
  std::set<int> read_back_;
  std::map<int, SharedBuffer> shared_;
  std::set<int> read_;
  std::set<int> unsettled_reads_, unsettled_writes_;
  int64_t cache_bytes_;
  int caches_ = 0;
  int turn_ = 0;
};

}  // namespace nnrun::gpu
