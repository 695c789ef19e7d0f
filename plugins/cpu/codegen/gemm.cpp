#include "cpu/codegen/gemm.hpp"

#include <algorithm>
#include <cstdlib>

#include "cpu/codegen/packing.hpp"
#include "cpu/codegen/sparse_gemm.hpp"
#include "cpu/kernels/progress.hpp"

namespace nnrun::cpu {
namespace {

constexpr int64_t kib = 1024;

SumKind kind_for(const sdk::Node& node, const Tile& tile, const View& a, const View& b) {
  const SumKind kind = kind_of_sum(node, a.tile.lane != 0);
  // A single row would use a packed copy only once.
  return kind == SumKind::product && tile.rows == 1 && tile.can_transpose(b) ? SumKind::transposed
                                                                             : kind;
}

class Gemm {
 public:
  /// `a` is the same in all lanes, unless the sum is lanewise. A REDUCE has none.
  Gemm(Writer& writer, const sdk::Node& node, const Tile& tile, const View& a, const View& b)
      : tile_(tile),
        k_(node.k),
        bytes_(b.element_bytes),
        kind_(kind_for(node, tile, a, b)),
        kernel_(writer.target().sum(kind_, b.type)),
        shape_(shape_of_sum(node)),
        a_(a, kind_ == SumKind::lanewise ? a.tile.lane : a.tile.row),
        b_(b, b.tile.lane),
        out_(View()) {
    const int64_t width = vector_lanes(writer.target(), b.type);
    (kind_ == SumKind::lanewise ? shape_.repeats : shape_.columns) = tile.padded_lanes / width;
    shape_.out_row = tile.padded_lanes;
    shape_.out_column = width;
    arrange_b(writer, b, width);
    // Where one chunk finishes the sums, a thin slab passes them on before they leave the cache.
    slab_rows_ = std::min<int64_t>(tile.rows, k_ <= chunk_ ? 24 : 48);
    microtiles_ = sdk::divide_up(slab_rows_, micro_rows) *
                  sdk::divide_up(shape_.columns, writer.target().panel_vectors);
    arrange_a(writer, a);
  }

  View allocate_results(Writer& writer, const sdk::Node& node) {
    // The extra lines keep the levels from competing for one place in the cache.
    shape_.out_level = (all_rows_wait() ? tile_.rows : slab_rows_) * shape_.out_row + 80;
    View out =
        writer.scratch().allocate(node.out.type, stack_levels(node.blocks()) * shape_.out_level);
    out.tile = {shape_.out_row, 1};
    View slab = out;
    slab.stride[slab_axis] = all_rows_wait() ? shape_.out_row : 0;
    out_ = Address(slab);
    results_ = slab;
    return out;
  }

  void add_epilogue(Writer& writer, const Epilogue& epilogue) {
    const auto steps_for = [&](int64_t rows) {
      return writer.record([&] { epilogue.write(results_, tile_.with_rows(rows)); });
    };
    after_slab_ = steps_for(slab_rows_);
    if (tile_.rows % slab_rows_ != 0) after_thin_slab_ = steps_for(tile_.rows % slab_rows_);
    is_lower_ = epilogue.are_lower;
    if (!epilogue.outgrow_cache) claims_ = epilogue.claims;
    looks_ahead_ = epilogue.outgrow_cache && tile_.rows > micro_rows && k_ >= 32;
    if (looks_ahead_) choose_large_kernel(writer.target());
    for (const View& view : epilogue.streams) {
      streams_.push_back(
          {Address(view), view.tile.row * view.element_bytes, tile_.lanes * view.element_bytes});
    }
  }

  void operator()(Frame& frame) const {
    SumShape shape = shape_;
    for (int64_t first = 0; first == 0 || first < k_; first += chunk_) {
      Terms terms = chunk_at(first);
      const void* const b = b_.vectors(frame, terms, tile_.lanes);
      for (int64_t row = 0; row < tile_.rows; row += slab_rows_) {
        frame.index[slab_axis] = row;
        frame.index[strip_axis] = 0;
        shape.rows = rows_at(row);
        if (columns_needed(frame, shape.rows) <= 0) continue;
        const void* const a = kind_ == SumKind::lanewise
                                  ? a_.vectors(frame, terms, tile_.lanes)
                                  : a_.scalars(frame, terms, row, shape.rows);
        for (const WritePrefetch& claim : claims_) {
          if (terms.are_last) claim(frame, shape.rows);
        }
        Lookahead lookahead;
        terms.lookahead = looks_ahead_ ? &look_ahead(lookahead, frame, terms, row) : nullptr;
        if (columns_needed(frame, micro_rows) == shape.columns) {
          kernel_(shape, terms, out_(frame), a, b);
        } else {
          sum_to_diagonal(frame, shape, terms, a, b);
        }
        if (!terms.are_last) continue;
        run_steps(shape.rows == slab_rows_ ? after_slab_ : after_thin_slab_, frame);
      }
    }
  }

 private:
  struct Stream {
    Address first;
    int64_t stride;
    int64_t bytes;
  };

  void choose_large_kernel(const Target& target) {
    is_large_ = target.large_product != nullptr && kind_ == SumKind::product && shape_.a_k == 1 &&
                shape_.b_k == target.panel_vectors * shape_.out_column;
    if (is_large_) kernel_ = target.large_product(results_.type);
  }

  Terms chunk_at(int64_t first) const {
    return {first, std::min(chunk_, k_ - first), first + chunk_ >= k_};
  }
  bool all_rows_wait() const { return k_ > chunk_ || shape_.continues; }
  int64_t rows_at(int64_t row) const { return std::min(slab_rows_, tile_.rows - row); }

  /// By the first `rows` of the frame's slab.
  int64_t columns_needed(const Frame& frame, int64_t rows) const {
    if (!is_lower_) return shape_.columns;
    const int64_t end = frame.index[NNRUN_AXIS_M] + frame.index[slab_axis] + rows;
    return std::min(shape_.columns,
                    sdk::divide_up(end - frame.index[NNRUN_AXIS_N], shape_.out_column));
  }

  void sum_to_diagonal(const Frame& frame, const SumShape& slab, const Terms& terms, const void* a,
                       const void* b) const {
    SumShape strip = slab;
    for (int64_t row = 0; row < slab.rows; row += micro_rows) {
      strip.rows = std::min<int64_t>(micro_rows, slab.rows - row);
      strip.columns = columns_needed(frame, row + strip.rows);
      kernel_(strip, terms, out_(frame) + row * slab.out_row * bytes_,
              static_cast<const std::byte*>(a) + row * slab.a_row * bytes_, b);
    }
  }

  /// What the slab that starts at `row` needs, while the frame is at the one before it.
  void look_at_slab(Lookahead& lookahead, const Frame& frame, const Terms& terms,
                    int64_t row) const {
    lookahead.add(a_.slab(frame, terms, row, rows_at(row)));
    if (!is_large_ || !all_rows_wait()) return;
    const Progress done = progress_at(terms.first, shape_.block);
    const int64_t count = std::min(terms.count, shape_.block - done.terms);
    const int merges = done.merges_after(count, shape_.block, terms.are_last);
    const int64_t row_bytes = shape_.out_row * bytes_;
    const std::byte* const bottom = out_(frame) + (row - frame.index[slab_axis]) * row_bytes;
    // A chain that begins and merges at once never touches its own level.
    for (int below = merges > 0 && done.terms == 0 ? 1 : 0; below <= merges; ++below) {
      lookahead.add({bottom + (done.level() - below) * shape_.out_level * bytes_, 0, 1,
                     rows_at(row) * row_bytes});
    }
  }

  /// The next slab, and what this slab's epilogue touch.
  Lookahead& look_ahead(Lookahead& lookahead, const Frame& frame, const Terms& terms,
                        int64_t row) const {
    if (row + slab_rows_ < tile_.rows) {
      look_at_slab(lookahead, frame, terms, row + slab_rows_);
    } else if (!terms.are_last) {
      look_at_slab(lookahead, frame, chunk_at(terms.first + chunk_), 0);
    }
    for (const Stream& stream : streams_) {
      if (terms.are_last)
        lookahead.add({stream.first(frame), stream.stride, rows_at(row), stream.bytes});
    }
    lookahead.spread_over(microtiles_);
    return lookahead;
  }

  bool is_compact(const PackedFactor& factor) const {
    return std::abs(factor.k_stride()) * k_ * bytes_ <= 16 * kib;
  }

  void arrange_b(Writer& writer, const View& b, int64_t width) {
    if (kind_ == SumKind::transposed) {
      chunk_ = k_;
      shape_.b_lane = b.tile.lane;
      shape_.b_column = width * b.tile.lane;
      return;
    }
    const int64_t row_bytes = tile_.padded_lanes * bytes_;
    const int64_t panel = kind_ == SumKind::product ? writer.target().panel_vectors * width : width;
    // Packing into panels pays only if several microtiles use them.
    const bool is_reused = tile_.rows > micro_rows;
    chunk_ = std::clamp<int64_t>(k_, 1, row_bytes > kib && !is_reused ? 64 : 256);
    shape_.b_column = panel;
    if (tile_.suits(b) && (!is_reused || is_compact(b_))) {
      // The hardware's prefetcher can follow only a few rows at a time.
      if (!is_compact(b_) && row_bytes > 256) chunk_ = std::min<int64_t>(chunk_, 8);
      shape_.b_k = b_.k_stride();
      return;
    }
    shape_.b_k = is_reused ? std::min(panel, tile_.padded_lanes) : tile_.padded_lanes;
    if (is_reused) shape_.b_column = panel * chunk_;
    b_.pack_panels(writer, chunk_, shape_.b_k, tile_.padded_lanes);
  }

  void arrange_a(Writer& writer, const View& a) {
    shape_.a_row = a.tile.row;
    shape_.a_k = a_.k_stride();
    if (kind_ == SumKind::lanewise && !tile_.suits(a)) {
      shape_.a_k = tile_.padded_lanes;
      a_.pack_panels(writer, chunk_, shape_.a_k, tile_.padded_lanes);
    } else if (tile_.rows > 1 && std::abs(shape_.a_k) > 4 && !is_compact(a_)) {
      // An odd pitch in cache lines keeps the rows from evicting each other.
      shape_.a_row = round_up(chunk_, 32) + 16;
      shape_.a_k = 1;
      a_.pack_slab(writer, slab_rows_, shape_.a_row);
    }
  }

  Tile tile_;
  int64_t k_;
  int64_t bytes_;
  int64_t chunk_ = 1;
  int64_t slab_rows_ = 1;
  int64_t microtiles_ = 1;  ///< In a slab.
  bool looks_ahead_ = false;
  bool is_large_ = false;  ///< The kernel.
  bool is_lower_ = false;
  SumKind kind_;
  SumKernel kernel_;
  SumShape shape_;
  PackedFactor a_, b_;
  View results_;
  Address out_;
  Steps after_slab_, after_thin_slab_;
  std::vector<Stream> streams_;
  std::vector<WritePrefetch> claims_;
};

}  // namespace

bool is_matrix_product(const sdk::Node& node, int row_axis, int lane_axis) {
  const auto fits = [&](const sdk::Operand& scalars, const sdk::Operand& vectors) {
    return scalars.stride[lane_axis] == 0 && vectors.stride[row_axis] == 0;
  };
  return node.opcode == NNRUN_MATMUL &&
         (fits(node.in[0], node.in[1]) || fits(node.in[1], node.in[0]));
}

void write_gemm(Writer& writer, const sdk::Node& node, const Tile& tile, Views views,
                const Epilogue& epilogue) {
  View& a = views.in[0];
  View& b = views.in[1];
  if (node.opcode == NNRUN_REDUCE) b = std::exchange(a, View());
  const bool b_differs_in_rows = tile.rows > 1 && b.tile.row != 0;
  if (a.tile.lane != 0 ? b.tile.lane == 0 : b_differs_in_rows) std::swap(a, b);

  const Scratch unused = writer.scratch();
  Gemm sum(writer, node, tile, a, b);
  const View results = sum.allocate_results(writer, node);
  if (node.has(NNRUN_CONTINUE)) writer.copy(tile, results, views.in[2]);
  sum.add_epilogue(writer, epilogue);
  const bool is_product = kind_of_sum(node, a.tile.lane != 0) == SumKind::product;
  if (!is_product || !may_skip_zeros(writer.target(), node, tile, epilogue))
    return writer.add(std::move(sum));
  writer.add(skipping_zeros(writer, unused, node, tile, a, b, epilogue, std::move(sum)));
}

}  // namespace nnrun::cpu
