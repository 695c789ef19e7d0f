// One group of elements within a member's step: a point to a thread, or a product in microtiles.
#include "gpu/codegen/epilogue.hpp"
#include "gpu/codegen/members/step.hpp"
#include "gpu/codegen/sums.hpp"
#include "gpu/schedule/cost_model.hpp"

namespace nnrun::gpu {
namespace {

constexpr int microtile_side = 4;

void for_each_term(Code& code, const Expr& terms, const Code::Turn& turn) {
  code.unrolled("term", 4, [&](const Expr& term) {
    code.when(terms.constant() == 4 || term < terms, [&] { turn(term); });
  });
}

/// How microtiles cover one axis of a product, which one of its two operands steps along.
struct MicrotileAxis {
  int axis;
  int64_t extent;
  const Operand& operand;
  bool is_padded;
  Expr microtile;  ///< The thread's

  int64_t microtiles() const { return sdk::divide_up(extent, microtile_side); }
  /// A quad may reach into the padding of a line in one of the step's own buffers.
  bool in_quads(int along) const { return is_padded && loads_in_quads(operand, along); }
  /// Where the operand can't be read in quads along the axis, neighbouring threads take
  /// neighbouring places.
  Expr place(const Expr& own) const {
    return in_quads(axis) ? microtile * microtile_side + own : microtile + own * microtiles();
  }
  bool is_ragged() const { return extent % microtile_side != 0; }

  /// Reads up to four terms for each of a microtile's four places, a line of registers for a term.
  Expr read(Code& code, const Expr& first_term, const Expr& terms) const {
    const Expr values = code.array("terms", scalar_of(operand), 16);
    const Expr first = address_of(element(operand));
    code.unrolled("own", in_quads(axis) ? 1 : microtile_side, [&](const Expr& own) {
      const bool clamps = is_ragged() && !in_quads(axis);
      code.bind(var::axis(axis), clamps ? least(place(own), extent - 1) : place(own));
      if (in_quads(NNRUN_AXIS_K)) {
        const Expr run = code.array("run", values.scalar(), 4);
        code.bind(var::k, first_term);
        code.run(Op::load_run, {run, first, 4});
        return code.unrolled(
            "term", 4, [&](const Expr& term) { code.set(values[4 * term + own], run[term]); });
      }
      for_each_term(code, terms, [&](const Expr& term) {
        code.bind(var::k, first_term + term);
        code.run(Op::load_run, {values + 4 * term + own, first, in_quads(axis) ? 4 : 1});
      });
    });
    return values;
  }
};

class GroupWriter {
 public:
  GroupWriter(const sdk::Group& group, const sdk::Plan& plan, const Target& target)
      : group_(group),
        plan_(plan),
        target_(target),
        threads_(target.most_threads()),
        sum_(group.nodes.front()),
        axes_(moving_axes(group.extents)) {}

  /// Deals out the group's points, or microtiles of them, to the threads.
  Code write(MemberWave& wave) && {
    int64_t shares = sdk::volume(group_.extents);
    if (takes_microtiles()) {
      for (const int axis : {axes_[0], axes_[1]})
        shares =
            shares / group_.extents[axis] * sdk::divide_up(group_.extents[axis], microtile_side);
    }
    wave.work.add_beside(work(shares));
    const bool is_ragged = shares % threads_ != 0;
    const Range rounds{.end = sdk::divide_up(shares, threads_),
                       .unroll = target_.unrolls && shares <= int64_t{2} * threads_ ? 2 : 1};
    code_.loop("round", rounds, [&](const Expr& round) {
      const Expr own = (var::thread + (threads_ - wave.first_thread)) % threads_;
      const Expr share = code_.let("share", as_index(round * threads_ + own));
      const Expr point = is_ragged ? code_.let("point", guarded(share, shares - 1)) : share;
      code_.when(!is_ragged || share < shares,
                 [&] { takes_microtiles() ? write_microtile(point) : write_point(point); });
    });
    using cost::warp;
    wave.first_thread =
        static_cast<int>((wave.first_thread + sdk::divide_up(shares, warp) * warp) % threads_);
    return std::move(code_);
  }

 private:
  bool takes_microtiles() const {
    return sum_.opcode == NNRUN_MATMUL && sum_.k > 0 && sum_.blocks() == 1 &&
           !sum_.has(NNRUN_CONTINUE) && axes_.size() > 1 && sum_.in[0].stride[axes_[0]] == 0 &&
           sum_.in[1].stride[axes_[1]] == 0 && sdk::volume(group_.extents) > int64_t{2} * threads_;
  }

  cost::Work work(int64_t shares) const {
    const bool reads_global = std::ranges::any_of(group_.nodes, [&](const Node& node) {
      return std::ranges::any_of(node.in, [&](const Operand& it) {
        return it.buffer >= 0 && !lives_in_a_step(plan_.buffers[it.buffer]);
      });
    });
    if (!takes_microtiles()) return cost::points_work(group_, threads_, reads_global);
    sdk::Group epilogue = group_;
    epilogue.nodes.front().k = 0;
    cost::Work work = cost::points_work(epilogue, threads_, reads_global);
    work.busy += cost::chains_time(shares, sum_.k, microtile_side * microtile_side,
                                   2 * microtile_side, 0, bytes_of(sum_.out));
    return work;
  }

  void write_point(const Expr& point) {
    const Epilogue epilogue = write_epilogue(group_, plan_);
    locate(code_, point, axes_, group_.extents);
    code_ += epilogue.declarations + epilogue.loads +
             epilogue.sum_and_finish(sum_, target_.unrolls ? 32 : 1) + epilogue.stores;
  }

  MicrotileAxis microtile_axis(int axis, const Operand& operand) const {
    const sdk::Buffer& buffer = plan_.buffers[operand.buffer];
    return {axis, group_.extents[axis], operand, lives_in_a_step(buffer)};
  }

  void write_microtile(const Expr& point) {
    MicrotileAxis across = microtile_axis(axes_[0], sum_.in[1]),
                  down = microtile_axis(axes_[1], sum_.in[0]);
    const int64_t count = across.microtiles() * down.microtiles();
    const bool in_squares = across.microtiles() % 2 == 0 && down.microtiles() % 2 == 0;
    const Expr number =
        axes_.size() > 2 ? as_unsigned_index(point) % count : as_unsigned_index(point);
    const std::array place =
        place_in_squares(code_, number, across.microtiles(), in_squares ? 2 : 1);
    down.microtile = as_index(place[0]);
    across.microtile = as_index(place[1]);
    locate(code_, as_unsigned_index(point) / count, {axes_.begin() + 2, axes_.end()},
           group_.extents);

    const Expr chains = code_.array("chains", scalar_of(sum_.out), 16, Contents::zeros);
    // The epilogues' reads are asked for now, and arrive while the sums run.
    const Code finish = write_epilogues(down, across, chains);
    const Range quads{.end = sum_.k, .step = 4, .unroll = target_.unrolls ? 2 : 1};
    code_.loop("first_term", quads, [&](const Expr& first) {
      const Expr terms = code_.let("count", sum_.k % 4 == 0 ? 4 : least(4, sum_.k - first));
      const Expr a = down.read(code_, first, terms), b = across.read(code_, first, terms);
      for_each_term(code_, terms, [&](const Expr& term) {
        code_.unrolled("chain", 16, [&](const Expr& chain) {
          code_.set(chains[chain],
                    fma(a[4 * term + chain / 4], b[4 * term + chain % 4], chains[chain]));
        });
      });
    });
    code_ += finish;
  }

  /// Writes their reads, and returns the rest: row by row, and stores apart from the arithmetic, so
  /// that neighbours go in one instruction.
  Code write_epilogues(const MicrotileAxis& down, const MicrotileAxis& across, const Expr& chains) {
    Code finish;
    for (int row = 0; row < microtile_side; ++row) {
      Code stores;
      for (int column = 0; column < microtile_side; ++column) {
        const Epilogue epilogue = write_epilogue(group_, plan_);
        Code at_place;
        Expr inside = true;
        for (const auto& [side, own] : {std::pair(&down, row), std::pair(&across, column)}) {
          const Expr where = side->place(own);
          at_place.bind(var::axis(side->axis),
                        side->is_ragged() ? least(where, side->extent - 1) : where);
          if (side->is_ragged()) inside = inside && where < side->extent;
        }
        code_ += epilogue.declarations;
        code_.when(inside, at_place + epilogue.loads);
        finish.scope([&] {
          finish.bind(epilogue.sum, chains[row * microtile_side + column]);
          finish += at_place + epilogue.finish;
        });
        stores.when(inside, at_place + epilogue.stores);
      }
      finish += std::move(stores);
    }
    return finish;
  }

  const sdk::Group& group_;
  const sdk::Plan& plan_;
  const Target& target_;
  int threads_;
  const Node& sum_;
  std::vector<int> axes_;
  Code code_;
};

}  // namespace

Code write_member_group(const sdk::Group& group, const sdk::Plan& plan, const Target& target,
                        MemberWave& wave) {
  return GroupWriter(group, plan, target).write(wave);
}

}  // namespace nnrun::gpu
