// One group of elements within a member's step: a point to a thread, or a product in patches.
#include <fmt/format.h>

#include "gpu/fused.hpp"
#include "gpu/members.hpp"
#include "gpu/sums.hpp"

namespace nnrun::gpu {
namespace {

constexpr int patch_side = 4;

/// How patches cover one axis of a product, which one of its two factors steps along.
struct PatchAxis {
  int axis;
  int64_t extent;
  const Operand& factor;
  bool is_padded;

  int64_t patches() const { return sdk::divide_up(extent, patch_side); }
  /// A quad may reach into the padding of a line in one of the step's own buffers.
  bool in_quads(int along) const { return is_padded && loads_in_quads(factor, along); }
  /// Where the factor can't be read in quads along the axis, neighbouring threads take neighbouring
  /// places.
  std::string place(const char* patch, const std::string& own) const {
    return in_quads(axis) ? fmt::format("({} * {} + {})", patch, patch_side, own)
                          : fmt::format("({} + {} * {})", patch, own, patches());
  }

  Fillings describe(const char* patch, const char* values) const {
    const std::string wanted = place(patch, "own");
    const bool clamps = extent % patch_side != 0 && !in_quads(axis);
    return {{"TYPE", type_name(factor.type)},
            {"VALUES", values},
            {"BUFFER", factor.buffer},
            {"AXIS", axis_name(axis)},
            {"PLACE", clamps ? fmt::format("LEAST({}, {})", wanted, extent - 1) : wanted},
            {"ELEMENT", element(factor)},
            {"QUADS_ACROSS", in_quads(axis)},
            {"QUADS_ALONG_K", in_quads(NNRUN_AXIS_K)}};
  }
};

class GroupWriter {
 public:
  GroupWriter(const sdk::Group& group, const sdk::Plan& plan, const Target& target, Piece& piece)
      : group_(group),
        plan_(plan),
        target_(target),
        piece_(piece),
        sum_(group.nodes.front()),
        axes_(moving_axes(group.extents)) {}

  std::string write(int& first_thread) {
    int64_t shares = sdk::volume(group_.extents);
    const std::string body = takes_patches() ? patches(shares) : points();
    const std::string text =
        fill("member_shares.cl",
             {{"THREADS", piece_.threads},
              {"TURN", piece_.threads - first_thread},
              {"SHARES", shares},
              {"UNROLL", target_.unrolls && shares <= int64_t{2} * piece_.threads ? 2 : 1},
              {"BODY", body}});
    constexpr int64_t warp = 32;
    first_thread =
        static_cast<int>((first_thread + sdk::divide_up(shares, warp) * warp) % piece_.threads);
    return text;
  }

 private:
  bool takes_patches() const {
    return sum_.opcode == NNRUN_MATMUL && sum_.k > 0 && sum_.blocks() == 1 &&
           !sum_.has(NNRUN_CONTINUE) && axes_.size() > 1 && sum_.in[0].stride[axes_[0]] == 0 &&
           sum_.in[1].stride[axes_[1]] == 0 &&
           sdk::volume(group_.extents) > int64_t{2} * piece_.threads;
  }

  std::string points() {
    const FusedCode fused = fuse(group_, plan_, piece_.buffers);
    std::string text = locate(axes_, group_.extents) + fused.declarations + fused.loads;
    if (sum_.is_sum()) {
      text += type_name(sum_.out.type) + " sum;\n";
      text += sum_slice(sum_, {"sum", element(sum_.in[0]), element(sum_.in[1]), element(sum_.in[2]),
                               1, target_.unrolls ? 32 : 1});
    }
    return text + fused.finish + fused.stores;
  }

  PatchAxis patch_axis(int axis, const Operand& factor) const {
    const sdk::Buffer& buffer = plan_.buffers[factor.buffer];
    return {axis, group_.extents[axis], factor, lives_in_a_step(buffer)};
  }

  std::string patches(int64_t& shares) {
    const PatchAxis across = patch_axis(axes_[0], sum_.in[1]),
                    down = patch_axis(axes_[1], sum_.in[0]);
    shares = shares / across.extent / down.extent * across.patches() * down.patches();
    // Row by row, and stores apart from the rest, so that neighbours go in one instruction.
    std::string loads, finish;
    for (int row = 0; row < patch_side; ++row) {
      std::string results, stores;
      for (int column = 0; column < patch_side; ++column) {
        const FusedCode fused =
            fuse(group_, plan_, piece_.buffers, fmt::format("_{}_{}", row, column));
        std::string place, inside = "true";
        for (const auto& [side, where] :
             {std::pair(&down, down.place("down", std::to_string(row))),
              std::pair(&across, across.place("across", std::to_string(column)))}) {
          const bool is_ragged = side->extent % patch_side != 0;
          place += fmt::format(
              "const index_t {} = {};\n", axis_name(side->axis),
              is_ragged ? fmt::format("LEAST({}, {})", where, side->extent - 1) : where);
          if (is_ragged) inside += fmt::format(" && {} < {}", where, side->extent);
        }
        loads +=
            fmt::format("{}if ({}) {{\n{}{}}}\n", fused.declarations, inside, place, fused.loads);
        results += fmt::format("{{\n{}const {} sum = chains[{}];\n{}}}\n", place,
                               type_name(sum_.out.type), row * patch_side + column, fused.finish);
        stores += fmt::format("if ({}) {{\n{}{}}}\n", inside, place, fused.stores);
      }
      finish += results + stores;
    }
    Fillings fillings = describe_sum(sum_, 1);
    fillings.insert({{"ACROSS", across.patches()},
                     {"DOWN", down.patches()},
                     {"LOCATE", locate({axes_.begin() + 2, axes_.end()}, group_.extents)},
                     {"UNROLL", target_.unrolls ? 2 : 1},
                     {"READ", fill("member_factor.cl", down.describe("down", "a")) +
                                  fill("member_factor.cl", across.describe("across", "b"))},
                     {"LOADS", loads},
                     {"FINISH", finish}});
    return fill("member_patch.cl", fillings);
  }

  const sdk::Group& group_;
  const sdk::Plan& plan_;
  const Target& target_;
  Piece& piece_;
  const Node& sum_;
  std::vector<int> axes_;
};

}  // namespace

std::string write_member_group(const sdk::Group& group, const sdk::Plan& plan, const Target& target,
                               Piece& piece, int& first_thread) {
  return GroupWriter(group, plan, target, piece).write(first_thread);
}

}  // namespace nnrun::gpu
