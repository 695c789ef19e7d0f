#include "cpu/element_sum.hpp"

#include <algorithm>
#include <cstdlib>

namespace nnrun::cpu {
namespace {

constexpr int64_t kib = 1024;
/// The rows of a product's scalar factor that are packed at once.
constexpr int64_t slab_rows = 48;

/// One factor of a sum: where a chunk of its terms lies, after packing it if need be.
class Factor {
 public:
  /// `across` is the stride between the tile's lanes or rows, whichever this factor differs in.
  Factor(View view, int64_t across)
      : type_(view.type),
        bytes_(view.element_bytes),
        from_{view.take(NNRUN_AXIS_K), across},
        source_(view),
        packed_(View()) {}

  int64_t k_stride() const { return from_.row; }
  bool is_packed() const { return panel_ > 0; }

  /// Packs panels of `panel` lanes, each with `chunk` terms one after another.
  void pack_panels(Writer& writer, int64_t chunk, int64_t panel, int64_t padded_lanes) {
    allocate(writer, chunk * round_up(padded_lanes, panel));
    panel_ = panel;
    chunk_ = chunk;
    padded_lanes_ = padded_lanes;
  }

  /// Packs a slab with its terms adjacent, and its rows `pitch` apart.
  void pack_slab(Writer& writer, int64_t pitch) {
    allocate(writer, slab_rows * pitch);
    panel_ = pitch;
  }

  const void* vectors(const Frame& frame, const Terms& terms, int64_t lanes) const {
    const std::byte* const from = source_(frame) + terms.first * from_.row * bytes_;
    if (!is_packed()) return from;
    std::byte* const to = packed_(frame);
    // Either way round, the source is read in long runs.
    const int64_t step = std::abs(from_.lane) == 1 && lanes > panel_ ? 8 : chunk_;
    for (int64_t term = 0; term < terms.count; term += step) {
      for (int64_t lane = 0; lane < lanes; lane += panel_) {
        const TileShape shape{.rows = std::min(step, terms.count - term),
                              .lanes = std::min(panel_, lanes - lane),
                              .padded_lanes = std::min(panel_, padded_lanes_ - lane),
                              .out = {panel_, 1},
                              .in = {from_}};
        copy(shape, to + (lane * chunk_ + term * panel_) * bytes_,
             from + (term * from_.row + lane * from_.lane) * bytes_);
      }
    }
    return to;
  }

  const void* scalars(const Frame& frame, const Terms& terms, int64_t row, int64_t rows) const {
    const std::byte* const from =
        source_(frame) + (terms.first * from_.row + row * from_.lane) * bytes_;
    if (!is_packed()) return from;
    copy({.rows = rows,
          .lanes = terms.count,
          .out = {panel_, 1},
          .in = {Strides{from_.lane, from_.row}}},
         packed_(frame), from);
    return packed_(frame);
  }

 private:
  void allocate(Writer& writer, int64_t count) {
    target_ = &writer.target();
    packed_ = Address(writer.temporary(writer.scratch().allocate(type_, count)));
  }

  void copy(const TileShape& shape, void* to, const void* from) const {
    target_->copy(type_, shape)(shape, to, from, nullptr, nullptr);
  }

  uint32_t type_;
  int64_t bytes_;
  Strides from_;
  Address source_;
  Address packed_;
  const Target* target_ = nullptr;
  int64_t panel_ = 0;
  int64_t chunk_ = 0;
  int64_t padded_lanes_ = 0;
};

class ElementSum {
 public:
  /// `a` is the same in all lanes, unless the sum is lanewise. A REDUCE has none.
  ElementSum(Writer& writer, const sdk::Node& node, const Tile& tile, const View& a, const View& b,
             const View& out)
      : tile_(tile),
        k_(node.k),
        bytes_(out.element_bytes),
        kind_(kind_of_sum(node, a.tile.lane != 0)),
        kernel_(writer.target().sum(kind_, out.type)),
        shape_(shape_of_sum(node)),
        a_(a, kind_ == SumKind::lanewise ? a.tile.lane : a.tile.row),
        b_(b, b.tile.lane),
        out_(out) {
    const int64_t width = vector_lanes(writer.target(), out.type);
    (kind_ == SumKind::lanewise ? shape_.repeats : shape_.columns) = tile.padded_lanes / width;
    shape_.out_row = out.tile.row;
    shape_.out_column = width;
    shape_.out_level = tile.rows * out.tile.row;
    arrange_vectors(writer, b, width);
    arrange_a(writer, a);
  }

  void operator()(const Frame& frame) const {
    SumShape shape = shape_;
    Terms terms;
    do {
      terms.count = std::min(chunk_, k_ - terms.first);
      terms.are_last = terms.first + terms.count == k_;
      const void* const b = b_.vectors(frame, terms, tile_.lanes);
      for (int64_t row = 0; row < tile_.rows; row += slab_rows) {
        shape.rows = std::min(slab_rows, tile_.rows - row);
        const void* const a = kind_ == SumKind::lanewise
                                  ? a_.vectors(frame, terms, tile_.lanes)
                                  : a_.scalars(frame, terms, row, shape.rows);
        kernel_(shape, terms, out_(frame) + row * shape.out_row * bytes_, a, b);
      }
      terms.first += terms.count;
    } while (!terms.are_last);
  }

 private:
  bool is_compact(const Factor& factor) const {
    return std::abs(factor.k_stride()) * k_ * bytes_ <= 16 * kib;
  }

  void arrange_vectors(Writer& writer, const View& b, int64_t width) {
    const int64_t row_bytes = tile_.padded_lanes * bytes_;
    const int64_t panel = kind_ == SumKind::product ? writer.target().panel_vectors * width : width;
    chunk_ = std::clamp<int64_t>(k_, 1, row_bytes > kib ? 64 : 256);
    // Packing pays only if several strips of rows use it.
    if (tile_.suits(b) && (tile_.rows <= 6 || is_compact(b_))) {
      // The prefetcher can follow only a few rows at a time.
      if (!is_compact(b_) && row_bytes > 256) chunk_ = std::min<int64_t>(chunk_, 8);
      shape_.b_k = b_.k_stride();
      shape_.b_column = panel;
    } else if (kind_ == SumKind::product && tile_.rows > 6) {
      shape_.b_k = std::min(panel, tile_.padded_lanes);
      shape_.b_column = panel * chunk_;
      b_.pack_panels(writer, chunk_, shape_.b_k, tile_.padded_lanes);
    } else {
      shape_.b_k = tile_.padded_lanes;
      shape_.b_column = panel;
      b_.pack_panels(writer, chunk_, shape_.b_k, tile_.padded_lanes);
    }
  }

  void arrange_a(Writer& writer, const View& a) {
    shape_.a_row = a.tile.row;
    shape_.a_k = a_.k_stride();
    if (kind_ == SumKind::lanewise && !tile_.suits(a)) {
      shape_.a_k = tile_.padded_lanes;
      a_.pack_panels(writer, chunk_, shape_.a_k, tile_.padded_lanes);
    } else if (kind_ == SumKind::product && std::abs(shape_.a_k) > 4 && !is_compact(a_) &&
               tile_.rows > 1) {
      // An odd pitch in cache lines keeps the rows from evicting each other.
      shape_.a_row = round_up(chunk_, 32) + 16;
      shape_.a_k = 1;
      a_.pack_slab(writer, shape_.a_row);
    }
  }

  Tile tile_;
  int64_t k_;
  int64_t bytes_;
  int64_t chunk_ = 1;
  SumKind kind_;
  SumKernel kernel_;
  SumShape shape_;
  Factor a_, b_;
  Address out_;
};

}  // namespace

bool is_matrix_product(const sdk::Node& node, int row_axis, int lane_axis) {
  const auto fits = [&](const sdk::Operand& scalars, const sdk::Operand& vectors) {
    return scalars.stride[lane_axis] == 0 && vectors.stride[row_axis] == 0;
  };
  return node.opcode == NNRUN_MATMUL &&
         (fits(node.in[0], node.in[1]) || fits(node.in[1], node.in[0]));
}

View write_element_sum(Writer& writer, const sdk::Node& node, const Tile& tile, Views views) {
  const int64_t pitch = tile.padded_lanes;
  View out =
      writer.scratch().allocate(node.out.type, stack_levels(node.blocks()) * tile.rows * pitch);
  out.tile = {pitch, 1};
  if (node.has(NNRUN_CONTINUE)) writer.copy(tile, out, views.in[2]);

  View& a = views.in[0];
  View& b = views.in[1];
  if (node.opcode == NNRUN_REDUCE) b = std::exchange(a, View());
  const bool b_differs_in_rows = tile.rows > 1 && b.tile.row != 0;
  if (a.tile.lane != 0 ? b.tile.lane == 0 : b_differs_in_rows) std::swap(a, b);
  writer.add(ElementSum(writer, node, tile, a, b, out));
  writer.release_temporaries();
  return out;
}

}  // namespace nnrun::cpu
