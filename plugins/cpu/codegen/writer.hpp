#pragma once

#include "cpu/codegen/fusion.hpp"
#include "cpu/codegen/job.hpp"
#include "cpu/schedule/cost_model.hpp"

namespace nnrun::cpu {

struct Tile {
  int64_t rows = 1;
  int64_t lanes = 1;
  int64_t padded_lanes = 1;  ///< Whole vectors of each type in use.

  Tile with_rows(int64_t count) const { return {count, lanes, padded_lanes}; }
  /// Whether a kernel that knows only whole vectors can work on `view` where it lies.
  bool suits(const View& view) const {
    return view.tile.lane == 1 && (view.is_padded || lanes == padded_lanes);
  }
  /// Whether a transposed product can read this factor where it lies.
  bool can_transpose(const View& view) const {
    return view.tile.lane != 1 && view.stride[NNRUN_AXIS_K] == 1 && lanes == padded_lanes;
  }
};

/// A leaf's operands.
struct Views {
  View out;
  std::array<View, 3> in;
};

/// A whole vector of them. A sum has the bits of its product by these.
View ones(uint32_t type);

/// The lanes of a vector of the narrowest type among `nodes`.
int64_t lane_unit(const Target& target, const std::vector<sdk::Node>& nodes);

/// The tiles that a sum of `blocks` needs on its stack.
int64_t stack_levels(int64_t blocks);

/// A sum's shape as far as its node gives it.
SumShape shape_of_sum(const sdk::Node& node);

/// The kind of a REDUCE, or of a MATMUL whose factors do or don't both differ from lane to lane.
SumKind kind_of_sum(const sdk::Node& node, bool both_vary);

/// A call of a sum's kernel for all `k` terms.
Step sum_at_once(SumKernel kernel, const SumShape& shape, int64_t k, const View& out, const View& a,
                 const View& b);

/// Writes a tile's steps. Maps, copies and small products wait in a `Fusion` until
/// something else follows, and then become one generated kernel. An operand that doesn't suit a
/// kernel goes through a temporary.
class Writer {
 public:
  Writer(const Context& context, Scratch& scratch)
      : target_(context.target), compiler_(context.compiler), scratch_(scratch) {}

  const Target& target() const { return target_; }
  Scratch& scratch() { return scratch_; }
  Steps finish();
  /// That of the kernel which the next work may join.
  Tile open_tile() const;

  void add(Step step);
  /// The steps that `body` adds, which are then none of this writer's.
  Steps record(const std::function<void()>& body);
  /// Repeats the steps that `body` adds, with the frame's `axis` going from `first` up to `end`.
  void loop(int axis, int64_t first, int64_t end, int64_t stride,
            const std::function<void()>& body);

  /// A MAP, IOTA or GATHER.
  void elementwise(const sdk::Node& node, const Tile& tile, Views views);
  /// Whether a generated kernel can take a product where its operands lie.
  bool can_multiply(const Tile& tile, const View& out, const Product& product) const;
  void multiply(const Tile& tile, const View& out, const Product& product);
  void copy(const Tile& tile, const View& out, const View& in);
  void call(TileKernel kernel, const TileShape& shape, const Views& views);

  /// Scratch for a tile.
  View allocate(uint32_t type, const Tile& tile);
  /// Marks scratch for `release_temporaries`.
  View temporary(const View& view) { return temporaries_.emplace_back(view); }
  void release_temporaries();
  /// No later step reads this scratch.
  void release(const View& view);

 private:
  void map(uint32_t function, const Tile& tile, Views views);
  bool fuses(uint32_t function, uint32_t in_type, uint32_t out_type) const {
    return compiler_ != nullptr && jit::Kernel::can_apply(function, in_type, out_type);
  }
  /// `add` offers work to a fusion. A new one takes any.
  void fuse(uint32_t type, const Tile& tile, const std::function<bool(Fusion&)>& add);
  void flush();

  const Target& target_;
  jit::Compiler* compiler_;
  Scratch& scratch_;
  Steps steps_;
  std::vector<View> temporaries_;
  std::optional<Fusion> fusion_;
  std::vector<View> read_by_fusion_;  ///< Released, but not yet free.
};

}  // namespace nnrun::cpu
