// Kernels that move elements without looking at them, so that one serves all types of a size.
#include <algorithm>
#include <cstring>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cpu/kernels/moves.cpp"
#include <hwy/foreach_target.h>

#include "cpu/kernels/simd-inl.h"

HWY_BEFORE_NAMESPACE();
namespace nnrun::cpu::HWY_NAMESPACE {
namespace {

/// Zeroes the padding. It comes first, since it spills over the lanes before it.
template <typename T>
HWY_INLINE void pad(const TileShape& shape, T* out) {
  for (int64_t end = shape.padded_lanes; end > shape.lanes; end -= lanes_of<T>) {
    for (int64_t row = 0; row < shape.rows; ++row) {
      store(splat<T>(0), out + row * shape.out.row + end - lanes_of<T>);
    }
  }
}

template <typename T>
HWY_INLINE void copy_one(T* to, const T* from) {
  std::memcpy(to, from, sizeof(T));
}

/// Here and below, a last piece that would be ragged overlaps the one before it instead.
template <typename T>
HWY_INLINE void copy_run(T* to, const T* from, int64_t count) {
  const auto copy_in = [&](auto tag) HWY_ATTR {
    const int64_t width = hn::MaxLanes(tag), last = count - width;
    for (int64_t lane = 0; lane < last; lane += width)
      hn::StoreU(hn::LoadU(tag, from + lane), tag, to + lane);
    hn::StoreU(hn::LoadU(tag, from + last), tag, to + last);
  };
  count >= lanes_of<T> ? copy_in(Tag<T>()) : copy_in(hn::CappedTag<T, square_side<T>>());
}

template <typename T>
void copy_elements(const TileShape& given, void* out, const void* a, const void*, const void*) {
  const TileShape shape = given;
  pad(shape, static_cast<T*>(out));
  for (int64_t row = 0; row < shape.rows; ++row) {
    T* const to = static_cast<T*>(out) + row * shape.out.row;
    const T* const from = static_cast<const T*>(a) + row * shape.in[0].row;
    for (int64_t lane = 0; lane < shape.lanes; ++lane) {
      copy_one(to + lane * shape.out.lane, from + lane * shape.in[0].lane);
    }
  }
}

template <typename T>
void copy_rows(const TileShape& given, void* out, const void* a, const void*, const void*) {
  const TileShape shape = given;
  pad(shape, static_cast<T*>(out));
  for (int64_t row = 0; row < shape.rows; ++row) {
    copy_run(static_cast<T*>(out) + row * shape.out.row,
             static_cast<const T*>(a) + row * shape.in[0].row, shape.lanes);
  }
}

template <typename T>
void fill_rows(const TileShape& given, void* out, const void* a, const void*, const void*) {
  const TileShape shape = given;
  const int64_t last = std::max(shape.lanes, shape.padded_lanes) - lanes_of<T>;
  for (int64_t row = 0; row < shape.rows; ++row) {
    T value;
    copy_one(&value, static_cast<const T*>(a) + row * shape.in[0].row);
    T* const to = static_cast<T*>(out) + row * shape.out.row;
    for (int64_t lane = 0; lane < last; lane += lanes_of<T>) store(splat(value), to + lane);
    store(splat(value), to + last);
  }
}

/// Gives each lane of `rows` vectors the elements of its run.
template <typename T>
HWY_INLINE void transpose_runs(const T* const* runs, int64_t rows, T* out, int64_t out_row) {
  constexpr int64_t side = square_side<T>;
  int64_t next = 0;
  if constexpr (lanes_of<T> == 2 * side) {
    // Two squares at once take half the loads, which for runs a power of two apart go one by one.
    for (; next + 2 * side <= rows; next += 2 * side) {
      Vector<T> squares[2 * side];
      NNRUN_UNROLLED
      for (int64_t i = 0; i < side; ++i) {
        const Vector<T> lower = load(runs[i] + next), upper = load(runs[side + i] + next);
        squares[i] = ConcatLowerLower(Tag<T>(), upper, lower);
        squares[side + i] = ConcatUpperUpper(Tag<T>(), upper, lower);
      }
      transpose<T>(squares);
      transpose<T>(squares + side);
      NNRUN_UNROLLED
      for (int64_t i = 0; i < 2 * side; ++i) store(squares[i], out + (next + i) * out_row);
    }
  }
  for (; next < rows; next += side) {
    const int64_t row = std::min(next, rows - side);
    Vector<T> square[side];
    load_transposed<T>([&](int64_t lane) { return runs[lane] + row; }, square);
    NNRUN_UNROLLED
    for (int64_t i = 0; i < side; ++i) store(square[i], out + (row + i) * out_row);
  }
}

/// Fills a tile, padding included, from a run of adjacent elements for each lane.
template <typename T, typename RunOf>
HWY_INLINE void transpose(const TileShape& shape, T* out, const RunOf& run_of) {
  const int64_t lanes = std::max(shape.lanes, shape.padded_lanes);
  for (int64_t next = 0; next < lanes; next += lanes_of<T>) {
    const int64_t lane = std::min(next, lanes - lanes_of<T>);
    const T* runs[lanes_of<T>];
    NNRUN_UNROLLED
    for (int64_t i = 0; i < lanes_of<T>; ++i) runs[i] = run_of(std::min(lane + i, shape.lanes - 1));
    transpose_runs(runs, shape.rows, out + lane, shape.out.row);
  }
}

template <typename T>
bool fills_vectors(const TileShape& shape) {
  return shape.out.lane == 1 && std::max(shape.lanes, shape.padded_lanes) >= lanes_of<T>;
}

template <typename T>
bool can_transpose(const TileShape& shape) {
  return fills_vectors<T>(shape) && shape.in[0].row == 1 && shape.rows >= square_side<T>;
}

template <typename T>
void copy_transposed(const TileShape& shape, void* out, const void* a, const void*, const void*) {
  transpose(shape, static_cast<T*>(out),
            [&](int64_t lane) { return static_cast<const T*>(a) + lane * shape.in[0].lane; });
}

TileShape transposed(const TileShape& shape) {
  return {.rows = shape.lanes,
          .lanes = shape.rows,
          .out = {shape.out.lane, shape.out.row},
          .in = {Strides{shape.in[0].lane, shape.in[0].row}}};
}

template <TileKernel Copy>
void copy_swapped(const TileShape& shape, void* out, const void* a, const void* b, const void* c) {
  Copy(transposed(shape), out, a, b, c);
}

template <typename T>
TileKernel find_copy_of(const TileShape& shape) {
  const Strides& from = shape.in[0];
  if (fills_vectors<T>(shape) && from.lane == 0) return fill_rows<T>;
  if (shape.out.lane == 1 && from.lane == 1 && shape.lanes >= square_side<T>) return copy_rows<T>;
  if (can_transpose<T>(shape)) return copy_transposed<T>;
  if (shape.padded_lanes > shape.lanes) return copy_elements<T>;
  if (can_transpose<T>(transposed(shape))) return copy_swapped<copy_transposed<T>>;
  return shape.rows > shape.lanes ? copy_swapped<copy_elements<T>> : copy_elements<T>;
}

/// Where the gather's element at a row and a lane lies in its table.
template <typename T>
HWY_INLINE const T* look_up(const TileShape& shape, const void* table, const void* indices,
                            int64_t row, int64_t lane) {
  const int64_t index =
      static_cast<const int32_t*>(indices)[row * shape.in[1].row + lane * shape.in[1].lane];
  return static_cast<const T*>(table) + row * shape.in[0].row + lane * shape.in[0].lane +
         std::clamp<int64_t>(index, 0, shape.table_size - 1) * shape.table_stride;
}

template <typename T>
void gather_elements(const TileShape& given, void* out, const void* a, const void* b, const void*) {
  const TileShape shape = given;
  pad(shape, static_cast<T*>(out));
  for (int64_t row = 0; row < shape.rows; ++row) {
    T* const to = static_cast<T*>(out) + row * shape.out.row;
    for (int64_t lane = 0; lane < shape.lanes; ++lane) {
      copy_one(to + lane * shape.out.lane, look_up<T>(shape, a, b, row, lane));
    }
  }
}

/// Each lane has its own index into one table. A short loop has more of its misses under way.
template <typename T>
void gather_numbers(const TileShape& shape, void* out, const void* a, const void* b, const void*) {
  pad(shape, static_cast<T*>(out));
  const int64_t lanes = shape.lanes, stride = shape.table_stride;
  const auto last = static_cast<uint32_t>(std::min<int64_t>(shape.table_size - 1, INT32_MAX));
  for (int64_t row = 0; row < shape.rows; ++row) {
    T* const to = static_cast<T*>(out) + row * shape.out.row;
    const T* const table = static_cast<const T*>(a) + row * shape.in[0].row;
    const int32_t* const indices = static_cast<const int32_t*>(b) + row * shape.in[1].row;
#pragma GCC unroll 4
    for (int64_t lane = 0; lane < lanes; ++lane) {
      auto index = static_cast<uint32_t>(indices[lane]);
      if (HWY_UNLIKELY(index > last)) index = indices[lane] < 0 ? 0 : last;
      copy_one(to + lane, table + index * stride);
    }
  }
}

/// The hardware can't foresee where a later row lies.
template <typename T>
void gather_rows(const TileShape& shape, void* out, const void* a, const void* b, const void*) {
  constexpr int64_t rows_ahead = 2;
  pad(shape, static_cast<T*>(out));
  for (int64_t row = 0; row < shape.rows; ++row) {
    if (row + rows_ahead < shape.rows) {
      const T* const later = look_up<T>(shape, a, b, row + rows_ahead, 0);
      for (int64_t lane = 0; lane < shape.lanes; lane += 64 / sizeof(T)) {
        __builtin_prefetch(later + lane, 0, 2);
      }
    }
    copy_run(static_cast<T*>(out) + row * shape.out.row, look_up<T>(shape, a, b, row, 0),
             shape.lanes);
  }
}

template <typename T>
void gather_lanes(const TileShape& shape, void* out, const void* a, const void* b, const void*) {
  transpose(shape, static_cast<T*>(out),
            [&](int64_t lane) { return look_up<T>(shape, a, b, 0, lane); });
}

template <typename T>
TileKernel find_gather_of(const TileShape& shape) {
  const bool in_rows = shape.out.lane == 1 && shape.in[0].lane == 1 && shape.in[1].lane == 0;
  if (in_rows && shape.lanes >= square_side<T>) return gather_rows<T>;
  if (shape.in[1].row == 0 && can_transpose<T>(shape)) return gather_lanes<T>;
  const bool has_one_table = shape.out.lane == 1 && shape.in[0].lane == 0 && shape.in[1].lane == 1;
  return has_one_table ? gather_numbers<T> : gather_elements<T>;
}

}  // namespace

TileKernel find_copy(uint32_t type, const TileShape& shape) {
  return type == NNRUN_F64 ? find_copy_of<double>(shape) : find_copy_of<float>(shape);
}

TileKernel find_gather(uint32_t type, const TileShape& shape) {
  return type == NNRUN_F64 ? find_gather_of<double>(shape) : find_gather_of<float>(shape);
}

void iota(const TileShape& shape, void* out, const void* a, const void*, const void*) {
  const int64_t lanes = std::max(shape.lanes, shape.padded_lanes);
  const auto step = static_cast<uint32_t>(shape.in[0].lane);
  const auto steps = hn::Mul(hn::Iota(Tag<uint32_t>(), 0), splat(step));
  for (int64_t row = 0; row < shape.rows; ++row) {
    uint32_t* const to = static_cast<uint32_t*>(out) + row * shape.out.row;
    const uint64_t first = reinterpret_cast<uintptr_t>(a) + uint64_t(row) * shape.in[0].row;
    const auto at = [&](int64_t lane) { return static_cast<uint32_t>(first + lane * step); };
    int64_t lane = 0;
    for (; shape.out.lane == 1 && lane + lanes_of<uint32_t> <= lanes; lane += lanes_of<uint32_t>) {
      store(hn::Add(splat(at(lane)), steps), to + lane);
    }
    for (; lane < lanes; ++lane) to[lane * shape.out.lane] = at(lane);
  }
}

}  // namespace nnrun::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
