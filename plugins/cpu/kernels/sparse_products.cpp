// A product that passes over the zeros of its numbers, and still has the bits of one that doesn't.
// A zero times a finite number can only turn a sum of -0 into +0. So a panel that isn't all finite
// takes every term, and so does a chain that would end at -0.
#include <algorithm>
#include <array>
#include <bit>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cpu/kernels/sparse_products.cpp"
#include <hwy/foreach_target.h>

#include "cpu/kernels/simd-inl.h"

#if HWY_TARGET == HWY_AVX2 || HWY_TARGET == HWY_AVX3
HWY_BEFORE_NAMESPACE();
namespace nnrun::cpu::HWY_NAMESPACE {
namespace {

template <typename T>
void mark_terms(const TileShape& given, void* out, const void* a, const void*, const void*) {
  const TileShape shape = given;
  for (int64_t row = 0; row < shape.rows; ++row) {
    const T* const numbers = static_cast<const T*>(a) + row * shape.in[0].row;
    uint64_t zeros = 0;
    int64_t term = 0;
#pragma GCC unroll 4
    for (; term + lanes_of<T> <= shape.lanes; term += lanes_of<T>) {
      std::array<uint8_t, 8> bits;
      hn::StoreMaskBits(Tag<T>(), hn::Eq(load(numbers + term), splat<T>(0)), bits.data());
      zeros |= uint64_t{bits[0]} << term;
      if constexpr (lanes_of<T> > 8) zeros |= uint64_t{bits[1]} << (term + 8);
    }
    for (; term < shape.lanes; ++term) zeros |= uint64_t{numbers[term] == 0} << term;
    static_cast<uint64_t*>(out)[row] = ~zeros;
  }
}

template <typename T, int Columns>
HWY_INLINE bool is_finite(const T* panel, int64_t terms) {
  auto differences = hn::Zero(Tag<T>());
  for (int64_t term = 0; term < terms; ++term) {
    auto own = hn::Zero(Tag<T>());
    NNRUN_UNROLLED
    for (int i = 0; i < Columns; ++i, panel += lanes_of<T>) {
      own = hn::Or(own, hn::Sub(load(panel), load(panel)));
    }
    differences = hn::Or(differences, own);
  }
  return hn::AllTrue(Tag<T>(), hn::Eq(differences, splat<T>(0)));
}

/// The terms of a call that lie in one block.
struct Link {
  uint64_t terms = 0;  ///< A bit for each.
  int64_t top = 0;     ///< The chain's place on the stack.
  bool resumes = false;
  int merges = 0;
};

template <typename T, int Columns>
class Line {
 public:
  HWY_INLINE void add(const Link& link, uint64_t terms, const T* top, const T* a, const T* b) {
    NNRUN_UNROLLED
    for (int i = 0; i < Columns; ++i) {
      sums_[i] = link.resumes ? load(top + i * lanes_of<T>) : splat<T>(0);
    }
    for (; HWY_LIKELY(terms != 0); terms &= terms - 1) {
      const int64_t term = std::countr_zero(terms);
      const Vector<T> factor = splat(a[term]);
      const T* const vectors = opaque(b + term * Columns * lanes_of<T>);
      NNRUN_UNROLLED
      for (int i = 0; i < Columns; ++i) {
        sums_[i] = fused_multiply_add(factor, load(vectors + i * lanes_of<T>), sums_[i]);
      }
    }
  }

  /// -0 has the word of the least integer. So have a few other f64, which then merely take longer.
  HWY_INLINE bool may_have_negative_zero() const {
    const Tag<int32_t> words;
    auto least = hn::BitCast(words, sums_[0]);
    NNRUN_UNROLLED
    for (int i = 1; i < Columns; ++i) least = hn::Min(least, hn::BitCast(words, sums_[i]));
    return !hn::AllFalse(words, hn::Eq(least, splat<int32_t>(INT32_MIN)));
  }

  HWY_INLINE void merge_and_save(int merges, int64_t level, T* top) {
    for (; merges > 0; --merges) {
      top -= level;
      NNRUN_UNROLLED
      for (int i = 0; i < Columns; ++i) sums_[i] = hn::Add(load(top + i * lanes_of<T>), sums_[i]);
    }
    NNRUN_UNROLLED
    for (int i = 0; i < Columns; ++i) store(sums_[i], top + i * lanes_of<T>);
  }

 private:
  Vector<T> sums_[Columns];
};

/// Few rows at a time, whose sums stay in the L1 cache from one link to the next.
template <typename T, int Columns>
HWY_INLINE void add_link(const SumShape& shape, const Link link, int64_t rows,
                         const uint64_t* marks, uint64_t forced, T* top, const T* a,
                         const T* panel) {
  for (const uint64_t* const end = marks + rows; marks < end; ++marks) {
    NNRUN_UNROLLED
    for (int64_t term = 0; term < sparse_terms; term += 64 / sizeof(T)) {
      __builtin_prefetch(a + 2 * shape.a_row + term);
    }
    Line<T, Columns> line;
    line.add(link, link.terms & (*marks | forced), top, a, panel);
    if (HWY_UNLIKELY(line.may_have_negative_zero())) line.add(link, link.terms, top, a, panel);
    line.merge_and_save(link.merges, shape.out_level, top);
    a += shape.a_row;
    top += Columns * lanes_of<T>;
  }
}

template <typename T, int Columns>
void sparse_product(const SumShape& given, const Terms& terms, void* out, const void* a,
                    const void* b) {
  const SumShape shape = given;
  const auto* const panel = static_cast<const T*>(b);
  const uint64_t forced = is_finite<T, Columns>(panel, terms.count) ? 0 : ~uint64_t{0};
  std::array<Link, sparse_terms / least_sparse_block + 1> links;
  Link* end = links.data();
  for (int64_t term = 0; term < terms.count; ++end) {
    const Progress done = progress_at(terms.first + term, shape.block);
    const int64_t count = std::min(terms.count - term, shape.block - done.terms);
    *end = {.terms = ~uint64_t{0} >> (64 - count) << term,
            .top = done.level() * shape.out_level,
            .resumes = done.terms > 0};
    term += count;
    end->merges = done.merges_after(count, shape.block, terms.are_last && term == terms.count);
  }
  for (int64_t row = 0; row < shape.rows; row += sparse_rows) {
    terms.lookahead->step();
    for (const Link* link = links.data(); link < end; ++link) {
      add_link<T, Columns>(shape, *link, std::min(sparse_rows, shape.rows - row),
                           static_cast<const uint64_t*>(terms.marks) + row, forced,
                           static_cast<T*>(out) + link->top + row * Columns * lanes_of<T>,
                           static_cast<const T*>(a) + row * shape.a_row, panel);
    }
  }
}

template <typename T>
SparseKernels find_sparse_of(int64_t lanes) {
  // With wider vectors, more than 8 would push the panel out of the L1 cache.
  if constexpr (HWY_TARGET == HWY_AVX2) {
    // A term costs about two columns more than it has.
    const auto time = [&](int64_t columns) {
      const int64_t panel = columns * lanes_of<T>;
      return (lanes + panel - 1) / panel * (columns + 2);
    };
    if (time(12) < std::min(time(10), time(8))) return {12, mark_terms<T>, sparse_product<T, 12>};
    if (time(10) < time(8)) return {10, mark_terms<T>, sparse_product<T, 10>};
  }
  return {8, mark_terms<T>, sparse_product<T, 8>};
}

}  // namespace

SparseKernels find_sparse(uint32_t type, int64_t lanes) {
  return type == NNRUN_F32 ? find_sparse_of<float>(lanes) : find_sparse_of<double>(lanes);
}

}  // namespace nnrun::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
#endif
