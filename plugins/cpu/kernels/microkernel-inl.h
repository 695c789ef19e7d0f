// A microtile of a sum's results, which stays in registers for the length of a chain. Highway
// includes this once for each target.
#if defined(NNRUN_CPU_MICROKERNEL_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef NNRUN_CPU_MICROKERNEL_INL_H
#undef NNRUN_CPU_MICROKERNEL_INL_H
#else
#define NNRUN_CPU_MICROKERNEL_INL_H
#endif

#include <algorithm>
#include <bit>

#include "cpu/kernels/simd-inl.h"

HWY_BEFORE_NAMESPACE();
namespace nnrun::cpu::HWY_NAMESPACE {

/// A stride in bytes, in a register from here on. One that lives through the loops around a chain
/// would be loaded from the stack for each term.
template <typename T>
class Stride {
 public:
  explicit HWY_INLINE Stride(int64_t elements) : bytes_(elements * int64_t{sizeof(T)}) {
    asm volatile("" : "+r"(bytes_));
  }
  HWY_INLINE const T* from(const T* first, int64_t steps = 1) const {
    return reinterpret_cast<const T*>(reinterpret_cast<const char*>(first) + steps * bytes_);
  }

 private:
  int64_t bytes_;
};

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
class Microkernel {
 public:
  /// The whole of a sum that has one block.
  static HWY_INLINE void run_block(const SumShape& shape, int64_t count, T* out, const T* a,
                                   const T* b) {
    Microkernel microtile(shape);
    if (shape.continues) microtile.template take<false>(shape, out);
    microtile.chain(shape, count, a, b);
    microtile.save(shape, out);
  }

  /// A block from its start, which then joins `merges` subtrees below `top`.
  static HWY_INLINE void run_merged(const SumShape& shape, int64_t count, int merges, T* top,
                                    const T* a, const T* b) {
    Microkernel microtile(shape);
    microtile.chain(shape, count, a, b);
    microtile.merge_and_save(shape, merges, top);
  }

  /// Adds `terms` to the sums at `out`.
  static HWY_INLINE void run(const SumShape& shape, const Terms& terms, Progress done, T* out,
                             const T* a, const T* b) {
    int64_t left = terms.count;
    if constexpr (Rows == 1 && Columns <= 4 && (Kind == SumKind::product || Kind == SumKind::add)) {
      for (; done.terms == 0 && done.blocks % 2 == 0 && left / 2 >= shape.block; done.blocks += 2) {
        left -= 2 * shape.block;
        run_pair(shape, left == 0 && terms.are_last, done.blocks, out, a, b);
        if (left == 0) return;
      }
    }
    const auto chain = [&](Microkernel& microtile, int64_t count, int merges, const T* top) HWY_ATTR
        __attribute__((always_inline)) {
          // Subtrees from earlier chunks have left the nearer caches.
          if (Kind == SumKind::product && terms.lookahead != nullptr && count == terms.count) {
            for (int below = merges > 0 ? 1 : 0; below <= merges; ++below) {
              prefetch(shape, top - below * shape.out_level);
            }
          }
          microtile.chain(shape, count, a, b);
        };
    run_chains(shape, {.count = left, .are_last = terms.are_last}, done, out, chain);
  }

  /// `chain(microtile, count, merges, top)` adds the next terms of a block to the microtile's sums,
  /// which then take in `merges` subtrees below `top`.
  template <typename Chain>
  static HWY_INLINE void run_chains(const SumShape& shape, const Terms& terms, Progress done,
                                    T* out, const Chain& chain) {
    int64_t left = terms.count;
    do {
      const int64_t count = std::min(left, shape.block - done.terms);
      T* top = out + done.level() * shape.out_level;
      Microkernel microtile(shape);
      if (done.terms > 0 || shape.continues) microtile.template take<false>(shape, top);
      left -= count;
      const int merges = done.merges_after(count, shape.block, left == 0 && terms.are_last);
      chain(microtile, count, merges, top);
      microtile.merge_and_save(shape, merges, top);
      done = {done.blocks + 1, 0};
    } while (left > 0);
  }

  HWY_INLINE Vector<T>* sums() { return sums_; }

 private:
  static constexpr bool multiplies = Kind == SumKind::product || Kind == SumKind::lanewise;
  /// Two bases reach six rows with the scales that an address can have, and eight with a second
  /// stride.
  static constexpr int rows_of_base = Rows > 6 ? 4 : 3;

  struct Walk {
    explicit HWY_INLINE Walk(const SumShape& shape)
        : a_row(shape.a_row), a_k(shape.a_k), b_k(shape.b_k) {}

    HWY_INLINE void advance(const T*& a, const T*& b) const {
      if (multiplies) a = opaque(a_k.from(a));
      b = opaque(b_k.from(b));
    }

    Stride<T> a_row, a_k, b_k;
  };

  static HWY_INLINE Vector<T> combine(Vector<T> a, Vector<T> b) {
    return Kind == SumKind::max ? greater_of(a, b) : hn::Add(a, b);
  }

  /// Two neighbouring blocks side by side, since a small microtile waits on its own chains.
  static HWY_INLINE void run_pair(const SumShape& shape, bool is_last, uint64_t blocks, T* out,
                                  const T*& a, const T*& b) {
    Microkernel first(shape), second(shape);
    const T *a_on = a + shape.block * shape.a_k, *b_on = b + shape.block * shape.b_k;
    const Walk walk(shape);
    for (int64_t count = shape.block; HWY_LIKELY(count > 0); --count) {
      first.add_term(shape, walk, a, a, b);
      second.add_term(shape, walk, a_on, a_on, b_on);
      walk.advance(a, b);
      walk.advance(a_on, b_on);
    }
    a = a_on;
    b = b_on;
    NNRUN_UNROLLED
    for (int i = 0; i < Rows * Columns; ++i)
      first.sums_[i] = combine(first.sums_[i], second.sums_[i]);
    const int level = std::popcount(blocks);
    first.merge_and_save(shape, is_last ? level : std::countr_one(blocks / 2),
                         out + level * shape.out_level);
  }

  HWY_INLINE void merge_and_save(const SumShape& shape, int merges, T* top) {
    for (; merges > 0; --merges) take<true>(shape, top -= shape.out_level);
    save(shape, top);
  }

  static HWY_INLINE void prefetch(const SumShape& shape, const T* sums) {
    for (int row = 0; row < Rows; ++row, sums += shape.out_row) {
      for (int64_t at = 0; at < Columns * lanes_of<T>; at += 64 / sizeof(T)) {
        __builtin_prefetch(sums + at);
      }
    }
  }

  explicit HWY_INLINE Microkernel(const SumShape& shape) {
    const Vector<T> start = splat(multiplies ? T{0} : static_cast<T>(shape.start));
    NNRUN_UNROLLED
    for (int i = 0; i < Rows * Columns; ++i) sums_[i] = start;
  }

  HWY_INLINE void chain(const SumShape& shape, int64_t count, const T*& a, const T*& b) {
    if constexpr (Kind == SumKind::transposed) return chain_transposed(shape, count, a, b);
    const T* upper = opaque(a + rows_of_base * shape.a_row);
    const Walk walk(shape);
    asm volatile("" : "+r"(count));  // As with a stride.
    for (; HWY_LIKELY(count > 0); --count) {
      add_term(shape, walk, a, upper, b);
      // A panel this wide outgrows the L1 cache.
      if constexpr (Kind == SumKind::product && Rows > 3 && Columns == 4) {
        constexpr int ahead = 8 * Columns;
        NNRUN_UNROLLED
        for (int c = 0; c < Columns; ++c) __builtin_prefetch(b + (ahead + c) * lanes_of<T>);
      }
      walk.advance(a, b);
      if (Rows > rows_of_base) upper = opaque(walk.a_k.from(upper));
    }
  }

  HWY_INLINE void add_term(const SumShape& shape, const Walk& walk, const T* a, const T* upper,
                           const T* b) {
    Vector<T> terms[Columns];
    NNRUN_UNROLLED
    for (int column = 0; column < Columns; ++column) {
      terms[column] = load(b + b_offset<Kind, T>(shape, column));
      if (Rows == 2) terms[column] = in_register(terms[column]);
    }
    NNRUN_UNROLLED
    for (int i = 0; i < Rows * Columns; ++i) {
      if constexpr (multiplies) {
        const int row = i / Columns;
        const T* const from = walk.a_row.from(row < rows_of_base ? a : upper, row % rows_of_base);
        const Vector<T> factor = Kind == SumKind::product ? splat(*from) : in_register(load(from));
        sums_[i] = fused_multiply_add(factor, terms[i % Columns], sums_[i]);
      } else {
        sums_[i] = combine(sums_[i], terms[i]);
      }
    }
  }

  HWY_INLINE void chain_transposed(const SumShape& shape, int64_t count, const T*& a, const T*& b) {
    constexpr int64_t side = square_side<T>;
    for (; count >= side; count -= side, a += side * shape.a_k, b += side) {
      NNRUN_UNROLLED
      for (int column = 0; column < Columns; ++column) {
        const T* const first = opaque(b + column * shape.b_column);
        Vector<T> terms[side];
        load_transposed<T>([&](int64_t lane) { return first + lane * shape.b_lane; }, terms);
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

}  // namespace nnrun::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
