#include "cpu/codegen/sparse_gemm.hpp"

#include <algorithm>

#include "cpu/codegen/packing.hpp"

namespace nnrun::cpu {
namespace {

/// The terms whose marks are made at once, and then serve all panels.
constexpr int64_t marked_terms = 4 * sparse_terms;

/// One factor of a tile, with the axis along which it differs.
struct Side {
  PackedFactor factor;
  int axis;
  int64_t extent;
};

/// The kernel's rows run along the sparse factor, and its vectors along the dense one, a panel at a
/// time. Where that is the other way round from the tile, each panel of results is transposed.
class SparseSum {
 public:
  SparseSum(Writer& writer, const sdk::Node& node, Side sparse, Side dense)
      : sparse_(std::move(sparse)),
        dense_(std::move(dense)),
        k_(node.k),
        kernels_(writer.target().sparse(node.out.type, dense_.extent)),
        panel_(kernels_.columns * vector_lanes(writer.target(), node.out.type)),
        shape_(shape_of_sum(node)),
        marks_(writer.scratch().allocate(NNRUN_F64, sparse_.extent * marked_terms / sparse_terms)),
        out_(View()) {
    shape_.rows = sparse_.extent;
    shape_.a_row = sparse_.factor.cross_stride();
    if (sparse_.factor.k_stride() != 1) {
      shape_.a_row = marked_terms + 16;
      sparse_.factor.pack_slab(writer, sparse_.extent, shape_.a_row);
    }
    dense_.factor.pack_panels(writer, sparse_terms, panel_, panel_);
    shape_.out_level = shape_.rows * panel_ + 80;
    const int64_t stack = stack_levels(node.blocks()) * shape_.out_level;
    const int64_t stacks = k_ > marked_terms ? panels() : 1;
    results_ = writer.scratch().allocate(node.out.type, stacks * stack);
    results_.tile = {panel_, 1};
    results_.stride[panel_axis] = stacks > 1 ? stack : 0;
    out_ = Address(results_);
  }

  void add_epilogue(Writer& writer, const Tile& tile, const Epilogue& epilogue) {
    const bool is_transposed = dense_.axis == epilogue.row_axis;
    const View transposed =
        is_transposed ? writer.allocate(results_.type, tile.with_rows(panel_)) : View();
    const auto steps_for = [&](int64_t width) {
      return writer.record([&] {
        if (!is_transposed) {
          const int64_t padding = width < panel_ ? tile.padded_lanes - tile.lanes : 0;
          return epilogue.write(results_, {tile.rows, width, width + padding});
        }
        View from = results_;
        from.tile = {1, panel_};
        from.is_padded = false;
        writer.copy(tile.with_rows(width), transposed, from);
        epilogue.write(transposed, tile.with_rows(width));
      });
    };
    after_panel_ = steps_for(panel_);
    if (dense_.extent % panel_ != 0) after_thin_panel_ = steps_for(dense_.extent % panel_);
  }

  /// A guess at its time, where that of the dense product is 1: the kernel, with the lanes that pad
  /// the last panel, and then the marking and the packing.
  double cost(const Frame& frame) const {
    const auto across = static_cast<double>(dense_.extent);
    const double density = sparse_.factor.density(frame, sparse_.extent, k_);
    return (0.22 + 1.15 * density) * static_cast<double>(panels() * panel_) / across + 4 / across +
           3 / static_cast<double>(sparse_.extent);
  }

  void operator()(Frame& frame) const {
    const int64_t origin = frame.index[dense_.axis];
    frame.index[slab_axis] = 0;
    for (int64_t first = 0; first < k_; first += marked_terms) {
      const int64_t end = std::min(first + marked_terms, k_);
      const auto* const numbers = static_cast<const std::byte*>(
          sparse_.factor.scalars(frame, {first, end - first}, 0, sparse_.extent));
      mark(frame, numbers, end - first);
      for (int64_t panel = 0; panel < panels(); ++panel) {
        frame.index[panel_axis] = panel;
        frame.index[dense_.axis] = origin + panel * panel_;
        const int64_t width = std::min(panel_, dense_.extent - panel * panel_);
        for (int64_t term = first; term < end; term += sparse_terms) {
          Lookahead lookahead;
          look_ahead(lookahead, frame, first, term, panel);
          Terms terms = terms_at(term);
          terms.lookahead = &lookahead;
          terms.marks = marks_at(frame, term - first);
          kernels_.product(shape_, terms, out_(frame),
                           numbers + (term - first) * results_.element_bytes,
                           dense_.factor.vectors(frame, terms, width));
        }
        if (end == k_) run_steps(width == panel_ ? after_panel_ : after_thin_panel_, frame);
      }
      frame.index[dense_.axis] = origin;
    }
  }

 private:
  int64_t panels() const { return sdk::divide_up(dense_.extent, panel_); }

  Terms terms_at(int64_t first) const {
    return {first, std::min(sparse_terms, k_ - first), first + sparse_terms >= k_};
  }

  std::byte* marks_at(const Frame& frame, int64_t term) const {
    return marks_(frame) + term / sparse_terms * sparse_.extent * sizeof(uint64_t);
  }

  void mark(const Frame& frame, const std::byte* numbers, int64_t count) const {
    for (int64_t term = 0; term < count; term += sparse_terms) {
      kernels_.mark({.rows = sparse_.extent,
                     .lanes = std::min(sparse_terms, count - term),
                     .in = {Strides{shape_.a_row, 1}}},
                    marks_at(frame, term), numbers + term * results_.element_bytes, nullptr,
                    nullptr);
    }
  }

  /// The piece of the dense factor that comes next.
  void look_ahead(Lookahead& lookahead, const Frame& frame, int64_t first, int64_t term,
                  int64_t panel) const {
    int64_t next = term + sparse_terms, next_panel = panel;
    if (next >= std::min(first + marked_terms, k_)) {
      next_panel = (panel + 1) % panels();
      if (next_panel > 0) next = first;
    }
    if (next >= k_) return;
    lookahead.add(dense_.factor.slab(frame, terms_at(next), (next_panel - panel) * panel_,
                                     std::min(panel_, dense_.extent - next_panel * panel_)));
    lookahead.spread_over(sdk::divide_up(shape_.rows, sparse_rows));
  }

  Side sparse_, dense_;
  int64_t k_;
  SparseKernels kernels_;
  int64_t panel_;  ///< The lanes of a panel.
  SumShape shape_;
  Address marks_, out_;
  View results_;
  Steps after_panel_, after_thin_panel_;
};

}  // namespace

bool may_skip_zeros(const Target& target, const sdk::Node& node, const Tile& tile,
                    const Epilogue& epilogue) {
  constexpr int64_t least_side = 32;
  constexpr int64_t least_products = 1 << 18;
  return target.sparse != nullptr && !epilogue.are_lower && !node.has(NNRUN_CONTINUE) &&
         node.block >= least_sparse_block &&
         std::min({tile.rows, tile.lanes, node.k}) >= least_side &&
         node.k >= least_products / (tile.rows * tile.lanes);
}

Step skipping_zeros(Writer& writer, const Scratch& unused, const sdk::Node& node, const Tile& tile,
                    const View& a, const View& b, const Epilogue& epilogue, Step dense) {
  const Side rows{PackedFactor(a, a.tile.row), epilogue.row_axis, tile.rows};
  const Side lanes{PackedFactor(b, b.tile.lane), epilogue.lane_axis, tile.lanes};
  const auto way = [&](const Side& sparse, const Side& other) {
    writer.scratch().rewind(unused);
    SparseSum sum(writer, node, sparse, other);
    sum.add_epilogue(writer, tile, epilogue);
    return sum;
  };
  return [ways = std::array{way(rows, lanes), way(lanes, rows)},
          dense = std::move(dense)](Frame& frame) {
    const std::array costs{ways[0].cost(frame), ways[1].cost(frame)};
    const size_t best = costs[1] < costs[0] ? 1 : 0;
    costs[best] < 1 ? ways[best](frame) : dense(frame);
  };
}

}  // namespace nnrun::cpu
