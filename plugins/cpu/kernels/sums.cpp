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

/// Hides how a pointer came about. The compiler would rather work out all of a patch's addresses
/// beforehand, and then run out of registers for them.
template <typename T>
HWY_INLINE T* opaque(T* pointer) {
  asm("" : "+r"(pointer));
  return pointer;
}

/// Keeps the compiler from loading a vector again for each of its uses.
template <typename V>
HWY_INLINE V in_register(V vector) {
#if HWY_ARCH_X86 && HWY_TARGET != HWY_SCALAR
  asm("" : "+v"(vector.raw));
#endif
  return vector;
}

template <SumKind Kind, typename T>
HWY_INLINE int64_t out_offset(const SumShape& shape, int64_t column) {
  return column * (Kind == SumKind::product ? lanes_of<T> : shape.out_column);
}

template <SumKind Kind, typename T>
HWY_INLINE int64_t b_offset(const SumShape& shape, uint64_t column) {
  if (Kind != SumKind::product) return static_cast<int64_t>(column) * shape.b_column;
  return static_cast<int64_t>(column / panel_vectors) * shape.b_column +
         static_cast<int64_t>(column % panel_vectors) * lanes_of<T>;
}

template <SumKind Kind, typename T, int Rows, int Columns>
class Patch {
 public:
  /// The whole of a sum that has one block. `from` is null or as in `Terms`.
  static HWY_INLINE void run_block(const SumShape& shape, int64_t count, T* out, const T* a,
                                   const T* b, const T* from) {
    Patch patch(shape);
    if (Kind == SumKind::product && from != nullptr) {
      patch.start_at(shape.from, from);
    } else if (shape.continues) {
      patch.template take<false>(shape, out);
    }
    patch.chain(shape, count, a, b);
    patch.save(shape, out);
  }

  /// Adds `terms` to the sums at `out`.
  static HWY_INLINE void run(const SumShape& shape, const Terms& terms, Progress done, T* out,
                             const T* a, const T* b) {
    int64_t left = terms.count;
    do {
      const int64_t count = std::min(left, shape.block - done.terms);
      const int level = std::popcount(done.blocks);
      T* top = out + level * shape.out_level;
      Patch patch(shape);
      if (done.terms > 0 || shape.continues) patch.template take<false>(shape, top);
      left -= count;
      int merges = done.terms + count == shape.block ? std::countr_one(done.blocks) : 0;
      if (left == 0 && terms.are_last) merges = level;
      // Subtrees from earlier chunks have left the nearer caches.
      if (Kind == SumKind::product && terms.lookahead != nullptr && count == terms.count) {
        for (int below = merges > 0 ? 1 : 0; below <= merges; ++below) {
          prefetch(shape, top - below * shape.out_level);
        }
      }
      patch.chain(shape, count, a, b);
      for (; merges > 0; --merges) patch.template take<true>(shape, top -= shape.out_level);
      patch.save(shape, top);
      done = {done.blocks + 1, 0};
    } while (left > 0);
  }

 private:
  static constexpr bool multiplies = Kind == SumKind::product || Kind == SumKind::lanewise;

  static HWY_INLINE Vector<T> combine(Vector<T> a, Vector<T> b) {
    return Kind == SumKind::max ? greater_of(a, b) : hn::Add(a, b);
  }

  static HWY_INLINE void prefetch(const SumShape& shape, const T* sums) {
    for (int row = 0; row < Rows; ++row, sums += shape.out_row) {
      for (int64_t at = 0; at < Columns * lanes_of<T>; at += 64 / sizeof(T)) {
        __builtin_prefetch(sums + at);
      }
    }
  }

  explicit HWY_INLINE Patch(const SumShape& shape) {
    const Vector<T> start = splat(static_cast<T>(shape.start));
    NNRUN_UNROLLED
    for (int i = 0; i < Rows * Columns; ++i) sums_[i] = start;
  }

  HWY_INLINE void chain(const SumShape& shape, int64_t count, const T*& a, const T*& b) {
    if constexpr (Kind == SumKind::turned) return chain_turned(shape, count, a, b);
    // Two bases reach six rows with the scales that an address can have.
    constexpr int rows_of_base = 3;
    const T* upper = opaque(a + rows_of_base * shape.a_row);
    for (; count > 0; --count, a += shape.a_k, upper += shape.a_k, b += shape.b_k) {
      Vector<T> terms[Columns];
      NNRUN_UNROLLED
      for (int column = 0; column < Columns; ++column) {
        terms[column] = load(b + b_offset<Kind, T>(shape, column));
      }
      NNRUN_UNROLLED
      for (int i = 0; i < Rows * Columns; ++i) {
        if constexpr (multiplies) {
          const int row = i / Columns;
          const T* const from = (row < rows_of_base ? a : upper) + row % rows_of_base * shape.a_row;
          const Vector<T> factor =
              Kind == SumKind::product ? splat(*from) : in_register(load(from));
          sums_[i] = fused_multiply_add(factor, terms[i % Columns], sums_[i]);
        } else {
          sums_[i] = combine(sums_[i], terms[i]);
        }
      }
    }
  }

  HWY_INLINE void chain_turned(const SumShape& shape, int64_t count, const T*& a, const T*& b) {
    constexpr int64_t side = square_side<T>;
    for (; count >= side; count -= side, a += side * shape.a_k, b += side) {
      NNRUN_UNROLLED
      for (int column = 0; column < Columns; ++column) {
        const T* const first = opaque(b + column * shape.b_column);
        Vector<T> terms[side];
        load_turned<T>([&](int64_t lane) { return first + lane * shape.b_lane; }, terms);
        NNRUN_UNROLLED
        for (int64_t i = 0; i < side; ++i) {
          sums_[column] = fused_multiply_add(splat(a[i * shape.a_k]), terms[i], sums_[column]);
        }
      }
    }
    for (; count > 0; --count, a += shape.a_k, ++b) {
      T terms[Columns * lanes_of<T>];
      for (int64_t lane = 0; T & term : terms) term = b[lane++ * shape.b_lane];
      NNRUN_UNROLLED
      for (int i = 0; i < Columns; ++i) {
        sums_[i] = fused_multiply_add(splat(*a), load(terms + i * lanes_of<T>), sums_[i]);
      }
    }
  }

  HWY_INLINE void start_at(Strides strides, const T* from) {
    NNRUN_UNROLLED
    for (int row = 0; row < Rows; ++row, from = opaque(from + strides.row)) {
      Vector<T>* const sums = sums_ + row * Columns;
      NNRUN_UNROLLED
      for (int column = 0; column < Columns; ++column) {
        sums[column] = strides.lane == 0 ? splat(*from) : load(from + column * lanes_of<T>);
      }
    }
  }

  /// Takes up a paused chain, or merges an earlier subtree.
  template <bool Merges>
  HWY_INLINE void take(const SumShape& shape, const T* from) {
    NNRUN_UNROLLED
    for (int i = 0; i < Rows * Columns; ++i) {
      if (i > 0 && i % Columns == 0) from = opaque(from + shape.out_row);
      const Vector<T> earlier = load(from + out_offset<Kind, T>(shape, i % Columns));
      sums_[i] = Merges ? combine(earlier, sums_[i]) : earlier;
    }
  }

  HWY_INLINE void save(const SumShape& given, T* out) const {
    const SumShape shape = given;  // No store can change a copy.
    NNRUN_UNROLLED
    for (int i = 0; i < Rows * Columns; ++i) {
      if (i > 0 && i % Columns == 0) out = opaque(out + shape.out_row);
      store(sums_[i], out + out_offset<Kind, T>(shape, i % Columns));
    }
  }

  Vector<T> sums_[Rows * Columns];
};

/// The operands of a sum, at the first of some rows.
template <typename T>
struct Strip {
  T* out;
  const T *a, *b, *from;
};

/// All the columns from `column` on, in the widest patches that fit.
template <SumKind Kind, typename T, int Rows, int Columns>
HWY_NOINLINE void sum_strip(const SumShape& shape, const Terms& terms, Progress done,
                            const Strip<T>& strip, int64_t column) {
  using Sums = Patch<Kind, T, Rows, Columns>;
  const auto for_each_patch = [&](const auto& run) HWY_ATTR {
    // Repeats come innermost, since they share cache lines.
    const int64_t lanes = (Kind == SumKind::product ? 1 : shape.repeats) * lanes_of<T>;
    for (; column + Columns <= shape.columns; column += Columns) {
      if (terms.lookahead != nullptr) terms.lookahead->step();
      for (int64_t lane = 0; lane < lanes; lane += lanes_of<T>) {
        run(strip.out + out_offset<Kind, T>(shape, column) + lane, strip.a + lane,
            strip.b + b_offset<Kind, T>(shape, column) + lane);
      }
    }
  };
  if (terms.first == 0 && terms.count <= shape.block) {
    for_each_patch([&](T* out, const T* a, const T* b) HWY_ATTR {
      const int64_t skipped = column * lanes_of<T> * shape.from.lane;
      Sums::run_block(shape, terms.count, out, a, b,
                      strip.from != nullptr ? strip.from + skipped : nullptr);
    });
  } else {
    for_each_patch([&](T* out, const T* a, const T* b)
                       HWY_ATTR { Sums::run(shape, terms, done, out, a, b); });
  }
  if constexpr (Columns > 1) {
    if (column < shape.columns)
      sum_strip<Kind, T, Rows, Columns / 2>(shape, terms, done, strip, column);
  }
}

template <SumKind Kind, typename T, int Rows>
HWY_INLINE void sum_rows(int64_t rows, const SumShape& shape, const Terms& terms, Progress done,
                         const Strip<T>& strip) {
  if constexpr (Rows > 1) {
    if (rows < Rows) return sum_rows<Kind, T, Rows - 1>(rows, shape, terms, done, strip);
  }
  // Few rows need more columns to have enough chains under way.
  constexpr int columns = Kind == SumKind::turned ? 2
                          : Rows == 1             ? 8
                          : Rows == 2             ? 4
                                                  : panel_vectors;
  sum_strip<Kind, T, Rows, columns>(shape, terms, done, strip, 0);
}

template <SumKind Kind, typename T, int MostRows>
void sum(const SumShape& shape, const Terms& terms, void* out, const void* a, const void* b) {
  Progress done{.terms = terms.first};
  if (terms.first >= shape.block) {
    done = {static_cast<uint64_t>(terms.first / shape.block), terms.first % shape.block};
  }
  Strip<T> strip{static_cast<T*>(out), static_cast<const T*>(a), static_cast<const T*>(b),
                 static_cast<const T*>(terms.from)};
  for (int64_t left = shape.rows; left > 0;) {
    // The last two strips share what is left, since a thin one would wait on its own chains.
    const int64_t rows = left <= MostRows ? left : std::min<int64_t>(MostRows, (left + 1) / 2);
    sum_rows<Kind, T, MostRows>(rows, shape, terms, done, strip);
    left -= rows;
    strip.out += rows * shape.out_row;
    strip.a += rows * shape.a_row;
    strip.from += rows * shape.from.row;
  }
}

template <typename T>
SumKernel find_real_sum(SumKind kind) {
  // Without vectors a chain is a series of calls, and nothing stays in registers anyway.
  constexpr bool has_vectors = HWY_TARGET != HWY_SCALAR;
  switch (kind) {
    case SumKind::product: return sum < SumKind::product, T, has_vectors ? patch_rows : 1 > ;
    case SumKind::lanewise: return sum < SumKind::lanewise, T, has_vectors ? patch_rows : 1 > ;
    case SumKind::turned: return sum<SumKind::turned, T, 1>;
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
