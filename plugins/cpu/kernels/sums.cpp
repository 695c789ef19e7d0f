// Sums in the ABI's order. A patch of results stays in registers for the length of a chain.
#include <algorithm>
#include <bit>
#include <utility>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cpu/kernels/sums.cpp"
#include <hwy/foreach_target.h>

#include "cpu/kernels/simd-inl.h"

HWY_BEFORE_NAMESPACE();
namespace nnrun::cpu::HWY_NAMESPACE {
namespace {

/// The rows of a patch whose chains are short. On Zen, no more than eight vectors can wait to be
/// stored while the next patch begins.
constexpr int short_rows = HWY_TARGET == HWY_AVX2 ? 4 : patch_rows;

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

/// `with` is the row of the ending's operand.
template <Ending How, typename T>
HWY_INLINE Vector<T> ended(Vector<T> sums, const T* with, int64_t lane) {
  if constexpr (How == Ending::bias) return hn::Add(sums, splat(*with));
  const Vector<T> y = in_register(load(with + lane));
  return hn::Mul(sums, fused_multiply_subtract(y, y, splat<T>(1)));
}

template <SumKind Kind, typename T, int Rows, int Columns>
class Patch {
 public:
  /// The whole of a sum that has one block. `with` is null or as in `Terms`.
  static HWY_INLINE void run_block(const SumShape& shape, int64_t count, T* out, const T* a,
                                   const T* b, const T* with) {
    Patch patch(shape);
    if (shape.continues) {
      Kind == SumKind::product&& with != nullptr ? patch.start_at(shape.with, with)
                                                 : patch.template take<false>(shape, out);
    }
    patch.chain(shape, count, a, b);
    if constexpr (Kind == SumKind::product) {
      if (shape.ending == Ending::bias) patch.template end<Ending::bias>(shape, with);
      if (shape.ending == Ending::tanh_slope) patch.template end<Ending::tanh_slope>(shape, with);
    }
    patch.save(shape, out);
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
      patch.merge_and_save(shape, merges, top);
      done = {done.blocks + 1, 0};
    } while (left > 0);
  }

 private:
  static constexpr bool multiplies = Kind == SumKind::product || Kind == SumKind::lanewise;
  /// Two bases reach six rows with the scales that an address can have.
  static constexpr int rows_of_base = 3;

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

  /// Two neighbouring blocks side by side, since a small patch waits on its own chains.
  static HWY_INLINE void run_pair(const SumShape& shape, bool is_last, uint64_t blocks, T* out,
                                  const T*& a, const T*& b) {
    Patch first(shape), second(shape);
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

  explicit HWY_INLINE Patch(const SumShape& shape) {
    const Vector<T> start = splat(multiplies ? T{0} : static_cast<T>(shape.start));
    NNRUN_UNROLLED
    for (int i = 0; i < Rows * Columns; ++i) sums_[i] = start;
  }

  HWY_INLINE void chain(const SumShape& shape, int64_t count, const T*& a, const T*& b) {
    if constexpr (Kind == SumKind::turned) return chain_turned(shape, count, a, b);
    const T* upper = opaque(a + rows_of_base * shape.a_row);
    const Walk walk(shape);
    asm volatile("" : "+r"(count));  // As with a stride.
    for (; HWY_LIKELY(count > 0); --count) {
      add_term(shape, walk, a, upper, b);
      // A panel this wide outgrows the first cache.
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

  template <Ending How>
  HWY_INLINE void end(const SumShape& shape, const T* with) {
    NNRUN_UNROLLED
    for (int i = 0; i < Rows * Columns; ++i) {
      if (i > 0 && i % Columns == 0) with = opaque(with + shape.with.row);
      sums_[i] = ended<How>(sums_[i], with, i % Columns * lanes_of<T>);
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

/// A sum's operands, and the rows of it that are cut into strips of one height.
template <typename T>
struct Strips {
  T* out;
  const T *a, *b, *with;
  Progress done;
  int64_t first_row = 0;
  int64_t end_row = 0;
};

/// All the columns from `first` on, in the widest patches that fit.
template <SumKind Kind, typename T, int Rows, int Columns>
HWY_NOINLINE void sum_strips(const SumShape& shape, const Terms& terms, const Strips<T>& strips,
                             int64_t first) {
  using Sums = Patch<Kind, T, Rows, Columns>;
  const int64_t end = shape.columns / Columns * Columns;
  const auto for_each_patch = [&](const auto& run) HWY_ATTR {
    // Repeats come innermost, since they share cache lines.
    const int64_t lanes = (Kind == SumKind::product ? 1 : shape.repeats) * lanes_of<T>;
    for (int64_t row = strips.first_row; row < strips.end_row; row += Rows) {
      for (int64_t column = first; column < end; column += Columns) {
        if (terms.lookahead != nullptr) terms.lookahead->step();
        for (int64_t lane = 0; lane < lanes; lane += lanes_of<T>) {
          run(strips.out + row * shape.out_row + out_offset<Kind, T>(shape, column) + lane,
              strips.a + row * shape.a_row + lane,
              strips.b + b_offset<Kind, T>(shape, column) + lane,
              row * shape.with.row + column * lanes_of<T> * shape.with.lane);
        }
      }
    }
  };
  if (terms.first == 0 && terms.count <= shape.block) {
    for_each_patch([&](T* out, const T* a, const T* b, int64_t skipped) HWY_ATTR {
      Sums::run_block(shape, terms.count, out, a, b,
                      strips.with != nullptr ? strips.with + skipped : nullptr);
    });
  } else {
    for_each_patch([&](T* out, const T* a, const T* b, int64_t)
                       HWY_ATTR { Sums::run(shape, terms, strips.done, out, a, b); });
  }
  if constexpr (Columns > 1) {
    if (end < shape.columns) sum_strips<Kind, T, Rows, Columns / 2>(shape, terms, strips, end);
  }
}

/// Skips the patches that are wider than the sum.
template <SumKind Kind, typename T, int Rows, int Columns>
HWY_INLINE void sum_columns(const SumShape& shape, const Terms& terms, const Strips<T>& strips) {
  if constexpr (Columns > 1) {
    if (shape.columns < Columns)
      return sum_columns<Kind, T, Rows, Columns / 2>(shape, terms, strips);
  }
  sum_strips<Kind, T, Rows, Columns>(shape, terms, strips, 0);
}

template <SumKind Kind, typename T, int Rows>
HWY_INLINE void sum_rows(int64_t height, const SumShape& shape, const Terms& terms,
                         const Strips<T>& strips) {
  if constexpr (Rows > 1) {
    if (height < Rows) return sum_rows<Kind, T, Rows - 1>(height, shape, terms, strips);
  }
  // Few rows need more columns to have enough chains under way.
  constexpr int columns = Kind == SumKind::turned ? 2
                          : Rows == 1             ? 8
                          : Rows == 2             ? 4
                                                  : panel_vectors;
  sum_columns<Kind, T, Rows, columns>(shape, terms, strips);
}

template <SumKind Kind, typename T, int MostRows>
void sum(const SumShape& shape, const Terms& terms, void* out, const void* a, const void* b) {
  Strips<T> strips{static_cast<T*>(out),
                   static_cast<const T*>(a),
                   static_cast<const T*>(b),
                   static_cast<const T*>(terms.with),
                   {.terms = terms.first}};
  if (terms.first >= shape.block) {
    strips.done = {static_cast<uint64_t>(terms.first / shape.block), terms.first % shape.block};
  }
  const auto take = [&](int64_t rows, int64_t height) HWY_ATTR {
    strips.first_row = std::exchange(strips.end_row, strips.end_row + rows);
    if (rows > 0) sum_rows<Kind, T, MostRows>(height, shape, terms, strips);
  };
  if (shape.rows <= MostRows) return take(shape.rows, shape.rows);
  // Few columns are better off with more rows, and so more chains under way.
  const bool is_short =
      Kind == SumKind::product && std::min(terms.count, shape.block) <= 64 && shape.columns >= 4;
  const int64_t height = is_short ? std::min(short_rows, MostRows) : MostRows;
  // The last strips share what is left, since a thin one would wait on its own chains.
  const int64_t left = shape.rows % height == 0 ? 0 : height + shape.rows % height;
  take(shape.rows - left, height);
  if (left <= MostRows) return take(left, left);
  if (left % 2 != 0) take(left / 2 + 1, left / 2 + 1);
  take(shape.rows - strips.end_row, left / 2);
}

/// A product of one term, whose columns are adjacent. Patches would spend their time on counting.
template <Ending How, typename T>
void outer_product(const SumShape& given, T* out, const T* a, const T* b, const T* with) {
  const SumShape shape = given;
  for (int64_t row = 0; row < shape.rows; ++row, out += shape.out_row, with += shape.with.row) {
    const Vector<T> factor = splat(a[row * shape.a_row]);
    const T bias = How == Ending::bias ? *with : 0;
#pragma GCC unroll 4
    for (int64_t lane = 0; lane < shape.columns * lanes_of<T>; lane += lanes_of<T>) {
      const Vector<T> sums = fused_multiply_add(factor, load(b + lane), splat<T>(0));
      store(ended<How>(sums, How == Ending::bias ? &bias : with, lane), out + lane);
    }
  }
}

template <typename T, int MostRows>
void product(const SumShape& shape, const Terms& terms, void* out, const void* a, const void* b) {
  if (terms.count != 1 || shape.ending == Ending::none) {
    return sum<SumKind::product, T, MostRows>(shape, terms, out, a, b);
  }
  (shape.ending == Ending::bias
       ? outer_product<Ending::bias, T>
       : outer_product<Ending::tanh_slope, T>)(shape, static_cast<T*>(out),
                                               static_cast<const T*>(a), static_cast<const T*>(b),
                                               static_cast<const T*>(terms.with));
}

template <typename T>
SumKernel find_real_sum(SumKind kind) {
  // Without vectors a chain is a series of calls, and nothing stays in registers anyway.
  constexpr int rows = HWY_TARGET == HWY_SCALAR ? 1 : patch_rows;
  switch (kind) {
    case SumKind::product: return product<T, rows>;
    case SumKind::lanewise: return sum<SumKind::lanewise, T, rows>;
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
