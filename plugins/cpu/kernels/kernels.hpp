#pragma once

#include <array>
#include <cstdint>
#include <string_view>

#include "cpu/kernels/lookahead.hpp"

// The SIMD kernels. Each works on a tile of rows x lanes, with vectors along the lanes. All that
// is known when a program is prepared comes in a shape, and a call adds the addresses. Strides
// count elements.
namespace nnrun::cpu {

struct Strides {
  int64_t row = 0;
  int64_t lane = 0;

  bool operator==(const Strides&) const = default;
};

struct TileShape {
  int64_t rows = 1;
  int64_t lanes = 1;
  /// A move fills the lanes from `lanes` up to here with plain numbers, since what happened to lie
  /// there might be subnormal and slow.
  int64_t padded_lanes = 0;
  Strides out;
  std::array<Strides, 3> in;
  int64_t table_size = 0;  ///< Of a gather.
  int64_t table_stride = 0;
};

using TileKernel = void (*)(const TileShape& shape, void* out, const void* a, const void* b,
                            const void* c);

/// What a sum's kernel computes at row r and column c, where a column is one vector.
enum class SumKind {
  product,     ///< The number a[r] times the vector b[c].
  lanewise,    ///< The vector a[r] times the vector b[c].
  transposed,  ///< A product with one row, whose b has its terms adjacent and its lanes apart.
  add,         ///< The vector b[c]; there is one row.
  max
};

/// The most rows of results that a product keeps in registers.
inline constexpr int micro_rows = 6;

struct SumShape {
  int64_t rows = 1;
  int64_t columns = 1;
  /// All but a product repeat this often, with all three operands one vector further on.
  int64_t repeats = 1;
  int64_t a_row = 0, a_k = 0;
  /// A product's columns are adjacent, and its `b_column` steps from one panel to the next.
  int64_t b_column = 0, b_k = 0;
  int64_t b_lane = 1;  ///< Of a transposed product.
  int64_t out_row = 0, out_column = 0;
  /// The blocks that wait for their neighbours in the tree form a stack of tiles, this far apart.
  /// The result ends up at its bottom.
  int64_t out_level = 0;
  int64_t block = 1;
  double start = 0;        ///< Of each chain.
  bool continues = false;  ///< The one chain starts at what `out` holds instead.
};

/// A run of a sum's terms. The operands point at its first.
struct Terms {
  int64_t first = 0;
  int64_t count = 0;
  bool are_last = true;
  Lookahead* lookahead = nullptr;
  const void* marks = nullptr;  ///< Of a sparse product's nonzero terms.
};

using SumKernel = void (*)(const SumShape& shape, const Terms& terms, void* out, const void* a,
                           const void* b);

/// A product that passes over zeros takes at most this many terms in a call.
inline constexpr int64_t sparse_terms = 64;
inline constexpr int64_t least_sparse_block = 32;
/// Its rows between two steps of the lookahead.
inline constexpr int64_t sparse_rows = 4;

struct SparseKernels {
  int64_t columns = 0;  ///< The vectors of a panel: even, so that f64 fills vectors of i32 too.
  /// Gives each row 64 bits, which are clear for its lanes that are zero.
  TileKernel mark;
  /// Its `a` has its terms adjacent, and their marks are `Terms::marks`. `b` and `out` are dense
  /// panels. It needs a lookahead.
  SumKernel product;
};

/// The kernels for one instruction set.
struct Target {
  std::string_view name;
  int registers = 0;             ///< Of vectors, where kernels can be generated at run time.
  int64_t lanes_of_32_bits = 1;  ///< In one vector.
  int64_t lanes_of_64_bits = 1;
  int64_t panel_vectors = 1;  ///< The columns that a product keeps in registers.
  int64_t small_columns = 1;  ///< The fewest that a small network's product takes at a time.

  /// Its lanes are whole vectors, and adjacent in `out`. So they are in an input, unless it has its
  /// bit in `repeated`, and then a row is one number. No function of one operand takes that.
  TileKernel (*map)(uint32_t function, uint32_t type, uint32_t out_type, uint32_t repeated);
  /// The moves take any lanes and strides.
  TileKernel (*copy)(uint32_t type, const TileShape& shape);
  TileKernel (*gather)(uint32_t type, const TileShape& shape);
  TileKernel iota;  ///< The address `a` is the number at the tile's origin.
  SumKernel (*sum)(SumKind kind, uint32_t type);
  /// A product that needs a lookahead, `b` in dense panels, and the terms of `a` adjacent. It
  /// leaves the stack's fetching to the lookahead too. It is null where it isn't known to pay.
  SumKernel (*large_product)(uint32_t type);
  /// For a dense factor of so many lanes. It is null where passing over zeros isn't known to pay.
  SparseKernels (*sparse)(uint32_t type, int64_t lanes);
  /// Works in place on a dense tile of whole vectors. NNRUN_SOLVE has its triangle in `a`, with k
  /// as the lanes. NNRUN_CHOLESKY has the matrix transposed.
  TileKernel (*eliminate)(uint32_t opcode, uint32_t type);
};

/// The best target that this machine can run, or the one that NNRUN_CPU_TARGET names.
const Target& choose_target();

}  // namespace nnrun::cpu
