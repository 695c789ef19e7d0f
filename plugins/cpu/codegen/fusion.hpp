#pragma once

#include <optional>
#include <span>

#include "cpu/jit/kernel.hpp"

namespace nnrun::cpu {

/// Sums of `numbers`, which are the same in all lanes, times `vectors`, the same in all rows.
struct Product {
  jit::Access numbers, vectors;
  int64_t block = 1;
  View start;  ///< Of the one chain, if it is used.
};

/// Collects neighbouring maps and products on one tile into one kernel. A value passes from one to
/// the next in registers, and is stored only if its memory is still in use at the end.
class Fusion {
 public:
  Fusion(uint32_t type, int64_t rows, int64_t lanes);

  /// Whether any kernel can load it, or with `is_result` store it.
  static bool can_access(const jit::Access& access, int64_t lanes, bool is_result);

  // These return false, and change nothing, for work that must wait for this kernel to end.
  bool add_map(uint32_t function, const View& out, std::span<const View> in);
  /// Of one block.
  bool add_product(const View& out, const Product& product);

  const jit::Kernel& kernel() const { return kernel_; }
  /// Nothing will read this scratch again. False if the kernel itself still has to.
  bool discard(const View& scratch);
  jit::Kernel finish() &&;

 private:
  struct Use {
    int value = jit::none;  ///< What its elements are by now. None for a factor.
    bool is_read = false, is_written = false;
  };

  jit::Access normalized(jit::Access access) const;
  bool admits(std::span<const jit::Access> accesses) const;
  bool may_overlap(const jit::Access& a, const jit::Access& b) const;
  int index_of(const jit::Access& access);
  int read(const jit::Access& access);
  void write(const jit::Access& access, int value);

  jit::Kernel kernel_;
  std::vector<Use> uses_;  ///< For each of its accesses.
};

}  // namespace nnrun::cpu
