// Sums in the ABI's order. A patch of results stays in registers for the length of a chain.
#include <algorithm>
#include <bit>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cpu/kernels/sums.cpp"
#include <hwy/foreach_target.h>

#include "cpu/kernels/simd-inl.h"

HWY_BEFORE_NAMESPACE();
namespace nnrun::cpu::HWY_NAMESPACE {
namespace {

/// How far a sum has come.
struct Progress {
  uint64_t blocks = 0;  ///< The finished ones. Each set bit is a subtree that waits on the stack.
  int64_t terms = 0;    ///< Of the block under way.
};

template <SumKind Kind, typename T, int Rows, int Columns>
class Patch {
 public:
  /// Adds `terms` to the sums at `out`.
  static HWY_INLINE void run(const SumShape& shape, const Terms& terms, Progress done, T* out,
                             const T* a, const T* b) {
    int64_t left = terms.count;
    do {
      const int64_t count = std::min(left, shape.block - done.terms);
      const int level = std::popcount(done.blocks);
      T* top = out + level * shape.out_level;
      Patch patch(shape, done.terms > 0 || shape.continues ? top : nullptr);
      patch.chain(shape, count, a, b);
      left -= count;
      int merges = done.terms + count == shape.block ? std::countr_one(done.blocks) : 0;
      if (left == 0 && terms.are_last) merges = level;
      for (; merges > 0; --merges) patch.merge(shape, top -= shape.out_level);
      patch.save(shape, top);
      done = {done.blocks + 1, 0};
    } while (left > 0);
  }

 private:
  static constexpr bool multiplies = Kind == SumKind::product || Kind == SumKind::lanewise;

  static HWY_INLINE Vector<T> combine(Vector<T> a, Vector<T> b) {
    return Kind == SumKind::max ? greater_of(a, b) : hn::Add(a, b);
  }

  static HWY_INLINE int64_t out_offset(const SumShape& shape, int row, int column) {
    return row * shape.out_row +
           column * (Kind == SumKind::product ? lanes_of<T> : shape.out_column);
  }

  static HWY_INLINE int64_t b_offset(const SumShape& shape, int column) {
    if (Kind != SumKind::product) return column * shape.b_column;
    return column / panel_vectors * shape.b_column + column % panel_vectors * lanes_of<T>;
  }

  HWY_INLINE Patch(const SumShape& shape, const T* paused) {
    const Vector<T> start = splat(static_cast<T>(shape.start));
    NNRUN_UNROLLED
    for (int i = 0; i < Rows * Columns; ++i) sums_[i] = start;
    if (paused == nullptr) return;
    NNRUN_UNROLLED
    for (int i = 0; i < Rows * Columns; ++i) {
      sums_[i] = load(paused + out_offset(shape, i / Columns, i % Columns));
    }
  }

  HWY_INLINE void chain(const SumShape& shape, int64_t count, const T*& a, const T*& b) {
    for (; count > 0; --count, a += shape.a_k, b += shape.b_k) {
      Vector<T> terms[Columns];
      NNRUN_UNROLLED
      for (int column = 0; column < Columns; ++column) {
        terms[column] = load(b + b_offset(shape, column));
      }
      NNRUN_UNROLLED
      for (int i = 0; i < Rows * Columns; ++i) {
        if constexpr (multiplies) {
          const T* const from = a + i / Columns * shape.a_row;
          const Vector<T> factor = Kind == SumKind::product ? splat(*from) : load(from);
          sums_[i] = fused_multiply_add(factor, terms[i % Columns], sums_[i]);
        } else {
          sums_[i] = combine(sums_[i], terms[i]);
        }
      }
    }
  }

  HWY_INLINE void merge(const SumShape& shape, const T* earlier) {
    NNRUN_UNROLLED
    for (int i = 0; i < Rows * Columns; ++i) {
      sums_[i] = combine(load(earlier + out_offset(shape, i / Columns, i % Columns)), sums_[i]);
    }
  }

  HWY_INLINE void save(const SumShape& given, T* out) const {
    const SumShape shape = given;  // No store can change a copy.
    NNRUN_UNROLLED
    for (int i = 0; i < Rows * Columns; ++i) {
      store(sums_[i], out + out_offset(shape, i / Columns, i % Columns));
    }
  }

  Vector<T> sums_[Rows * Columns];
};

/// All the columns from `column` on, in the widest patches that fit.
template <SumKind Kind, typename T, int Rows, int Columns>
HWY_NOINLINE void sum_strip(const SumShape& shape, const Terms& terms, Progress done, T* out,
                            const T* a, const T* b, int64_t column) {
  for (; column + Columns <= shape.columns; column += Columns) {
    const bool in_panels = Kind == SumKind::product;
    const int64_t b_offset =
        in_panels ? column / panel_vectors * shape.b_column + column % panel_vectors * lanes_of<T>
                  : column * shape.b_column;
    const int64_t out_offset = column * (in_panels ? lanes_of<T> : shape.out_column);
    Patch<Kind, T, Rows, Columns>::run(shape, terms, done, out + out_offset, a, b + b_offset);
  }
  if constexpr (Columns > 1) {
    if (column < shape.columns) {
      sum_strip<Kind, T, Rows, Columns / 2>(shape, terms, done, out, a, b, column);
    }
  }
}

template <SumKind Kind, typename T, int Rows>
HWY_INLINE void sum_rows(int64_t rows, const SumShape& shape, const Terms& terms, Progress done,
                         T* out, const T* a, const T* b) {
  if constexpr (Rows > 1) {
    if (rows < Rows) return sum_rows<Kind, T, Rows - 1>(rows, shape, terms, done, out, a, b);
  }
  // Few rows need more columns to have enough chains under way.
  constexpr int columns = Rows == 1 ? 8 : Rows == 2 ? 4 : panel_vectors;
  sum_strip<Kind, T, Rows, columns>(shape, terms, done, out, a, b, 0);
}

template <SumKind Kind, typename T, int MostRows>
void sum(const SumShape& shape, const Terms& terms, void* out, const void* a, const void* b) {
  Progress done{.terms = terms.first};
  if (terms.first >= shape.block) {
    done = {static_cast<uint64_t>(terms.first / shape.block), terms.first % shape.block};
  }
  for (int64_t lane = 0; lane < shape.repeats * lanes_of<T>; lane += lanes_of<T>) {
    for (int64_t row = 0; row < shape.rows;) {
      // The last two strips share what is left, since a thin one would wait on its own chains.
      const int64_t left = shape.rows - row;
      const int64_t rows = left <= MostRows ? left : std::min<int64_t>(MostRows, (left + 1) / 2);
      sum_rows<Kind, T, MostRows>(
          rows, shape, terms, done, static_cast<T*>(out) + row * shape.out_row + lane,
          static_cast<const T*>(a) + row * shape.a_row + lane, static_cast<const T*>(b) + lane);
      row += rows;
    }
  }
}

template <typename T>
SumKernel find_real_sum(SumKind kind) {
  // Without vectors a chain is a series of calls, and nothing stays in registers anyway.
  constexpr bool has_vectors = HWY_TARGET != HWY_SCALAR;
  switch (kind) {
    case SumKind::product: return sum < SumKind::product, T, has_vectors ? 6 : 1 > ;
    case SumKind::lanewise: return sum < SumKind::lanewise, T, has_vectors ? 4 : 1 > ;
    case SumKind::add: return sum<SumKind::add, T, 1>;
    default: return sum<SumKind::max, T, 1>;
  }
}

}  // namespace

SumKernel find_sum(SumKind kind, uint32_t type) {
  if (type == NNRUN_I32) return sum<SumKind::add, uint32_t, 1>;
  return type == NNRUN_F32 ? find_real_sum<float>(kind) : find_real_sum<double>(kind);
}

}  // namespace nnrun::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
