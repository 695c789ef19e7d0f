#include "gpu/codegen/elements/elements.hpp"
#include "gpu/codegen/sums.hpp"

namespace nnrun::gpu {
namespace {

class DirectSumWriter {
 public:
  DirectSumWriter(const sdk::Group& group, const Tiling& tiling, const Target& target)
      : group_(group),
        sum_(group.nodes.front()),
        tiling_(tiling),
        unrolls_(target.unrolls),
        outputs_(target.threads / tiling.slices),
        points_(sdk::volume(group.extents)) {}

  Code write(const Epilogue& epilogue) && {
    const Expr place = code_.let("place", var::thread % outputs_);
    slice_ = code_.let("slice", tiling_.slices == 1 ? 0 : var::thread / outputs_);
    const Expr point = code_.let("point", var::group * outputs_ + place);
    locate_at(points_ % outputs_ != 0 ? guarded(point, points_ - 1) : point);
    inside_ = code_.let("inside", point < points_ && is_wanted(group_));
    const Expr finishes = code_.let("finishes", inside_ && slice_ == 0);
    // Asked for now, these arrive while the sum runs.
    code_ += epilogue.declarations;
    code_.when(finishes, epilogue.loads);

    const Expr result = code_.variable("sum", cast(0, scalar_of(sum_.out)));
    // Where each thread walks along a line of its own, a load costs the same whatever its width.
    const Terms terms{term_element(sum_, 0),
                      term_element(sum_, 1),
                      element(sum_.in[2]),
                      {reads_in_quads(sum_, 0), reads_in_quads(sum_, 1)}};
    const int64_t unroll = !unrolls_ ? 1 : terms.run() > 1 ? 64 : 32;
    if (tiling_.staged_input) {
      sum_staged(terms, result);
    } else {
      code_.when(inside_, [&] {
        code_.set(result, sum_slice(code_, sum_, terms, unroll, tiling_.slices, slice_));
      });
    }
    if (tiling_.slices > 1) {
      const Expr results = code_.let("results", shared_memory(result.scalar()));
      code_.set(results[var::thread], result);
      code_.run(Op::barrier);
      code_.when(finishes, [&] {
        code_.set(result, join_slices(code_, sum_, tiling_.slices, results, place, outputs_));
      });
    }
    code_.bind(epilogue.sum, result);
    code_.when(finishes, epilogue.finish + epilogue.stores);
    return std::move(code_);
  }

 private:
  static constexpr int64_t copies_in_line = 8;

  void locate_at(const Expr& point) {
    locate(code_, point, moving_axes(group_.extents), group_.extents);
  }

  int64_t terms_in_copy() const { return 16 / bytes_of(sum_.out); }
  int64_t staged_terms() const { return copies_in_line * terms_in_copy(); }
  Expr staged_line(const Expr& step, const Expr& line) const {
    return shared_memory(scalar_of(sum_.out)) +
           (step % tiling_.stages * tiling_.threads + line) * (staged_terms() + terms_in_copy());
  }

  void stage(const Expr& step) {
    const Expr own_term = code_.let("own_term", var::thread % copies_in_line * terms_in_copy());
    code_.unrolled("share", copies_in_line, [&](const Expr& share) {
      const Expr line = code_.let("line", (var::thread + share * tiling_.threads) / copies_in_line);
      const Expr term = code_.let("term", step * staged_terms() + own_term);
      code_.bind(var::k, as_index(line / outputs_) * sum_.block + term);
      const Expr point = code_.let("point", var::group * outputs_ + line % outputs_);
      code_.when(term < sum_.block && var::k < sum_.k && point < points_, [&] {
        locate_at(point);
        const Expr source = address_of(element(sum_.in[*tiling_.staged_input]));
        code_.run(Op::copy_filled_up, {staged_line(step, line) + own_term, source, 16, 16});
      });
    });
    code_.run(Op::end_copies);
  }

  /// A slice is one block, and each thread has a line of terms to itself. Threads that read their
  /// own lines get well under the memory's speed, so the work-group copies them to shared memory
  /// together, in the background, 128 bytes of each at a time.
  void sum_staged(Terms terms, const Expr& result) {
    code_.loop("step", {.end = tiling_.stages - 1, .unroll = unroll_at_will},
               [&](const Expr& step) { stage(step); });
    const Expr first = code_.let("first", as_index(slice_) * sum_.block);
    code_.when(inside_, [&] {
      code_.set(result, select(first < sum_.k, chain_start(sum_, terms.c), nothing_of(sum_)));
    });
    code_.loop("step", {.end = sdk::divide_up(sum_.block, staged_terms())}, [&](const Expr& step) {
      code_.run(Op::await_copies, {tiling_.stages - 2});
      code_.run(Op::barrier);
      stage(step + (tiling_.stages - 1));
      code_.when(inside_, [&] {
        code_.unrolled("term", staged_terms(), 4, [&](const Expr& term) {
          // A branch here would make each read of the other input wait for the one before.
          const Expr done = code_.let("done", step * staged_terms() + term);
          const Expr counts = code_.let(
              "counts", (sum_.block % staged_terms() == 0 || done < sum_.block) &&
                            (sum_.k == tiling_.slices * sum_.block || first + done < sum_.k));
          (tiling_.staged_input == 0 ? terms.a : terms.b) = staged_line(step, var::thread)[term];
          add_run(code_, sum_, terms, select(counts, first + done, 0), result, counts);
        });
      });
    });
    // The results take the lines' place.
    code_.run(Op::barrier);
  }

  const sdk::Group& group_;
  const Node& sum_;
  const Tiling& tiling_;
  bool unrolls_;
  int64_t outputs_, points_;  ///< Of a work-group, and of all
  Code code_;
  Expr slice_, inside_;
};

}  // namespace

Code write_direct_sum(const sdk::Group& group, const sdk::Plan& plan, const Tiling& tiling,
                      const Target& target) {
  return DirectSumWriter(group, tiling, target).write(write_epilogue(group, plan));
}

}  // namespace nnrun::gpu
