// One group of elements within a member's step: a point to a thread, or a product in microtiles.
#include <fmt/format.h>

#include "gpu/codegen/epilogue.hpp"
#include "gpu/codegen/members/step.hpp"
#include "gpu/codegen/sums.hpp"
#include "gpu/schedule/cost_model.hpp"

namespace nnrun::gpu {
namespace {

constexpr int microtile_side = 4;

/// How microtiles cover one axis of a product, which one of its two operands steps along.
struct MicrotileAxis {
  int axis;
  int64_t extent;
  const Operand& operand;
  bool is_padded;

  int64_t microtiles() const { return sdk::divide_up(extent, microtile_side); }
  /// A quad may reach into the padding of a line in one of the step's own buffers.
  bool in_quads(int along) const { return is_padded && loads_in_quads(operand, along); }
  /// Where the operand can't be read in quads along the axis, neighbouring threads take
  /// neighbouring places.
  std::string place(const char* microtile, const std::string& own) const {
    return in_quads(axis) ? fmt::format("({} * {} + {})", microtile, microtile_side, own)
                          : fmt::format("({} + {} * {})", microtile, own, microtiles());
  }

  Fillings describe(const char* microtile, const char* values) const {
    const std::string wanted = place(microtile, "own");
    const bool clamps = extent % microtile_side != 0 && !in_quads(axis);
    return {{"TYPE", type_name(operand.type)},
            {"VALUES", values},
            {"AXIS", axis_name(axis)},
            {"PLACE", clamps ? fmt::format("LEAST({}, {})", wanted, extent - 1) : wanted},
            {"ELEMENT", element(operand)},
            {"QUADS_ACROSS", in_quads(axis)},
            {"QUADS_ALONG_K", in_quads(NNRUN_AXIS_K)}};
  }
};

class GroupWriter {
 public:
  GroupWriter(const sdk::Group& group, const sdk::Plan& plan, const Target& target,
              Fragment& fragment)
      : group_(group),
        plan_(plan),
        target_(target),
        fragment_(fragment),
        sum_(group.nodes.front()),
        axes_(moving_axes(group.extents)) {}

  std::string write(MemberWave& wave) {
    int64_t shares = sdk::volume(group_.extents);
    const std::string body = takes_microtiles() ? microtiles(shares) : points();
    wave.work.add_beside(work(shares));
    int& first_thread = wave.first_thread;
    const std::string text =
        fill("member_shares.cl",
             {{"THREADS", fragment_.threads},
              {"TURN", fragment_.threads - first_thread},
              {"SHARES", shares},
              {"UNROLL", target_.unrolls && shares <= int64_t{2} * fragment_.threads ? 2 : 1},
              {"BODY", body}});
    using cost::warp;
    first_thread =
        static_cast<int>((first_thread + sdk::divide_up(shares, warp) * warp) % fragment_.threads);
    return text;
  }

 private:
  bool takes_microtiles() const {
    return sum_.opcode == NNRUN_MATMUL && sum_.k > 0 && sum_.blocks() == 1 &&
           !sum_.has(NNRUN_CONTINUE) && axes_.size() > 1 && sum_.in[0].stride[axes_[0]] == 0 &&
           sum_.in[1].stride[axes_[1]] == 0 &&
           sdk::volume(group_.extents) > int64_t{2} * fragment_.threads;
  }

  cost::Work work(int64_t shares) const {
    const bool reads_global = std::ranges::any_of(group_.nodes, [&](const Node& node) {
      return std::ranges::any_of(node.in, [&](const Operand& it) {
        return it.buffer >= 0 && !lives_in_a_step(plan_.buffers[it.buffer]);
      });
    });
    if (!takes_microtiles()) return cost::points_work(group_, fragment_.threads, reads_global);
    sdk::Group epilogue = group_;
    epilogue.nodes.front().k = 0;
    cost::Work work = cost::points_work(epilogue, fragment_.threads, reads_global);
    work.busy +=
        cost::chains_time(shares, sum_.k, microtile_side * microtile_side, 2 * microtile_side, 0,
                          static_cast<int64_t>(nnrun_type_size(sum_.out.type)));
    return work;
  }

  std::string points() {
    const Epilogue epilogue = write_epilogue(group_, plan_, fragment_.buffers);
    return locate(axes_, group_.extents) + epilogue.declarations + epilogue.loads +
           sum_at_point(sum_, target_.unrolls ? 32 : 1) + epilogue.finish + epilogue.stores;
  }

  MicrotileAxis microtile_axis(int axis, const Operand& operand) const {
    const sdk::Buffer& buffer = plan_.buffers[operand.buffer];
    return {axis, group_.extents[axis], operand, lives_in_a_step(buffer)};
  }

  std::string microtiles(int64_t& shares) {
    const MicrotileAxis across = microtile_axis(axes_[0], sum_.in[1]),
                        down = microtile_axis(axes_[1], sum_.in[0]);
    shares = shares / across.extent / down.extent * across.microtiles() * down.microtiles();
    // Row by row, and stores apart from the rest, so that neighbours go in one instruction.
    std::string loads, finish;
    for (int row = 0; row < microtile_side; ++row) {
      std::string results, stores;
      for (int column = 0; column < microtile_side; ++column) {
        const Epilogue epilogue =
            write_epilogue(group_, plan_, fragment_.buffers, fmt::format("_{}_{}", row, column));
        std::string place, inside = "true";
        for (const auto& [side, where] :
             {std::pair(&down, down.place("down", std::to_string(row))),
              std::pair(&across, across.place("across", std::to_string(column)))}) {
          const bool is_ragged = side->extent % microtile_side != 0;
          place += fmt::format(
              "const index_t {} = {};\n", axis_name(side->axis),
              is_ragged ? fmt::format("LEAST({}, {})", where, side->extent - 1) : where);
          if (is_ragged) inside += fmt::format(" && {} < {}", where, side->extent);
        }
        loads += fmt::format("{}if ({}) {{\n{}{}}}\n", epilogue.declarations, inside, place,
                             epilogue.loads);
        results +=
            fmt::format("{{\n{}const {} sum = chains[{}];\n{}}}\n", place, type_name(sum_.out.type),
                        row * microtile_side + column, epilogue.finish);
        stores += fmt::format("if ({}) {{\n{}{}}}\n", inside, place, epilogue.stores);
      }
      finish += results + stores;
    }
    Fillings fillings = describe_sum(sum_, 1);
    fillings.insert({{"ACROSS", across.microtiles()},
                     {"DOWN", down.microtiles()},
                     {"LOCATE", locate({axes_.begin() + 2, axes_.end()}, group_.extents)},
                     {"UNROLL", target_.unrolls ? 2 : 1},
                     {"READ", fill("member_packing.cl", down.describe("down", "a")) +
                                  fill("member_packing.cl", across.describe("across", "b"))},
                     {"LOADS", loads},
                     {"FINISH", finish}});
    return fill("member_microkernel.cl", fillings);
  }

  const sdk::Group& group_;
  const sdk::Plan& plan_;
  const Target& target_;
  Fragment& fragment_;
  const Node& sum_;
  std::vector<int> axes_;
};

}  // namespace

std::string write_member_group(const sdk::Group& group, const sdk::Plan& plan, const Target& target,
                               Fragment& fragment, MemberWave& wave) {
  return GroupWriter(group, plan, target, fragment).write(wave);
}

}  // namespace nnrun::gpu
