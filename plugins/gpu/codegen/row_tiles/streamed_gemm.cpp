#include "gpu/codegen/row_tiles/streamed_gemm.hpp"

#include "gpu/flags.hpp"

namespace nnrun::gpu {
namespace {

/// What a line's quads are permuted by.
Expr swizzle_of(const StreamedGemm& gemm, const Expr& line) {
  return (line & (gemm.is_swizzled() ? 7 : 0)) * 4;
}

}  // namespace

/// One thread's chains in a GEMM. Its first columns lie in quads, and the others in shorter runs.
class WeightRing::Worker {
 public:
  Worker(Code& code, const Stream& stream, int rows)
      : code_(code),
        node_(stream.node),
        gemm_(stream.gemm),
        along_k_(gemm_.lines.run_along_k),
        rows_(gemm_.own_rows),
        columns_(gemm_.own_columns),
        in_quads_(along_k_ ? 0 : columns_ / 4 * 4),
        run_(along_k_ || columns_ % 2 != 0 ? 1 : 2),
        down_(rows / gemm_.own_rows) {
    number_ = code.let("worker", least(var::thread, down_ * gemm_.across - 1));
    const std::array place = place_in_squares(code, number_, gemm_.across, down_ % 2 == 0 ? 2 : 1);
    own_row_ = place[0];
    swizzle_ = code.let("swizzle", swizzle_of(gemm_, place[1]));
    own_columns_ = code.array("columns", Scalar::i32, columns_);
    code.unrolled("column", columns_, [&](const Expr& column) {
      const Expr run = code.let("run", select(is_in_quad(column), 4, run_));
      code.set(own_columns_[column], (column / run * gemm_.across + place[1]) * run + column % run);
    });
    chains_ = code.array("chains", scalar_of(node_.out), rows_ * columns_);
    clear();
  }

  Expr works() const { return var::thread == number_; }

  /// `turn` counts from the GEMM's first.
  void take_turn(const Expr& turn, const Expr& stage, bool unrolls) {
    const int64_t depth = gemm_.depth, rest = node_.k % depth;
    const Expr in_pass = code_.let("turn_in_pass", turn % gemm_.stages_in_pass);
    const Expr is_last = code_.let("is_last", in_pass == gemm_.stages_in_pass - 1);
    a_lines_ = code_.let(
        "a_lines", address_of(element(node_.in[0], {.m = own_row_, .k = as_int(in_pass * depth)})));
    b_lines_ = code_.let("b_lines", stage);
    const Expr quads = code_.let("quads", select(rest != 0 && is_last, rest / 4 * 4, depth));
    const int64_t unroll = unrolls ? std::clamp<int64_t>(64 / (rows_ * columns_), 2, 4) : 1;
    code_.loop("first", {.end = quads, .step = 4, .unroll = unroll},
               [&](const Expr& first) { add_quad(first); });
    code_.when(node_.k % 4 != 0 && is_last, [&] {
      code_.loop("term", {quads, rest}, [&](const Expr& term) { add_term(term); });
    });
    const int64_t turns_in_block = sdk::divide_up(node_.block, depth);
    code_.when(is_last || (node_.blocks() > 1 && (in_pass + 1) % turns_in_block == 0), [&] {
      code_.bind(var::k, in_pass / turns_in_block);
      store(code_.let("first_column", as_int(turn / gemm_.stages_in_pass * gemm_.columns())));
      clear();
    });
  }

 private:
  void for_each_chain(const Code::Turn& turn) { code_.unrolled("chain", rows_ * columns_, turn); }
  void clear() {
    for_each_chain([&](const Expr& chain) { code_.set(chains_[chain], 0); });
  }
  Expr is_in_quad(const Expr& column) const { return in_quads_ > 0 && column < in_quads_; }
  Expr a_line(const Expr& row) const {
    return a_lines_ + row * (down_ * node_.in[0].stride[NNRUN_AXIS_M]);
  }
  Expr weight(const Expr& term, const Expr& column) const {
    return along_k_ ? b_lines_ + own_columns_[column] * gemm_.line() + (term ^ swizzle_)
                    : b_lines_ + own_columns_[column] + term * gemm_.line();
  }
  /// Moves a run of registers where it starts, in a quad or one of the shorter runs.
  void move_run(Op move, const Expr& column, const Expr& to, const Expr& from, int64_t shorter) {
    code_.when(
        is_in_quad(column),
        [&] { code_.when(column % 4 == 0, [&] { code_.run(move, {to, from, 4}); }); },
        [&] { code_.run(move, {to, from, shorter}); });
  }

  void add_quad(const Expr& first) {
    const Expr a = code_.array("a", chains_.scalar(), 4 * rows_);
    const Expr b = code_.array("b", chains_.scalar(), 4 * columns_);
    code_.unrolled("row", rows_, [&](const Expr& row) {
      code_.run(Op::load_run, {a + 4 * row, a_line(row) + first, 4});
    });
    code_.unrolled("column", columns_, run_, [&](const Expr& column) {
      if (along_k_) return code_.run(Op::load_run, {b + 4 * column, weight(first, column), 4});
      code_.unrolled("term", 4, [&](const Expr& term) {
        move_run(Op::load_run, column, b + term * columns_ + column,
                 weight(first, column) + term * gemm_.line(), run_);
      });
    });
    code_.unrolled("step", 4 * rows_ * columns_, [&](const Expr& step) {
      const Expr term = step / (rows_ * columns_), chain = step % (rows_ * columns_);
      const Expr column = chain % columns_;
      code_.set(chains_[chain],
                fma(a[chain / columns_ * 4 + term],
                    b[along_k_ ? 4 * column + term : term * columns_ + column], chains_[chain]));
    });
  }

  void add_term(const Expr& term) {
    for_each_chain([&](const Expr& chain) {
      code_.set(chains_[chain], fma(a_line(chain / columns_)[term],
                                    weight(term, chain % columns_)[0], chains_[chain]));
    });
  }

  /// A line of results has room for whole quads.
  void store(const Expr& first_column) {
    for_each_chain([&](const Expr& chain) {
      const Expr column = code_.let("column", chain % columns_);
      code_.bind(var::m, own_row_ + chain / columns_ * down_);
      code_.bind(var::n, first_column + own_columns_[column]);
      code_.when(node_.n % gemm_.columns() == 0 || var::n < node_.n, [&] {
        move_run(Op::store_run, column, address_of(element(node_.out)), chains_ + chain, 1);
      });
    });
  }

  Code& code_;
  const Node& node_;
  const StreamedGemm& gemm_;
  bool along_k_;
  int64_t rows_, columns_, in_quads_, run_;
  int64_t down_;  ///< The workers below each other
  Expr number_, own_row_, own_columns_, swizzle_, chains_, a_lines_, b_lines_;
};

WeightRing::WeightRing(Code& code, const RowTiling& tiling, bool unrolls)
    : code_(code), tiling_(tiling), unrolls_(unrolls) {
  sdk::for_each_wave(tiling.plan.stages, [&](const sdk::Stage& wave) {
    for (const sdk::Group& it : wave.groups) {
      if (!it.nodes.front().has(is_streamed)) continue;
      const StreamedGemm& gemm = tiling.gemms[streams_.size()];
      const int64_t first = streams_.empty() ? 0 : streams_.back().end;
      streams_.push_back(
          {it.nodes.front(), gemm, first, first + gemm.passes * gemm.stages_in_pass});
    }
  });
  fetches_ = code.let("fetches", var::thread >= tiling.threads - tiling.fetchers);
  fetcher_ = code.let("fetcher", var::thread % tiling.fetchers);
  code.when(fetches_, [&] {
    code.loop("turn", {.end = tiling.stages - 1},
              [&](const Expr& turn) { fetch(turn, 0, tiling.stages - 1); });
  });
}

Expr WeightRing::stage_of(const Stream& stream, const Expr& turn) const {
  const Expr ring = shared_memory(Scalar::i32, tiling_.layout.bytes);
  return as_pointer(ring + as_unsigned(turn) % tiling_.stages * (tiling_.stage_bytes / 4),
                    scalar_of(stream.node.out));
}

/// Starts to fill the stage of a turn, which lies from `first` up to `end`.
void WeightRing::fetch(const Expr& turn, int64_t first, int64_t end) {
  for (const Stream& it : streams_) {
    if (it.end <= first || it.first >= end) continue;
    code_.when(turn >= it.first && turn < it.end, [&] { fetch_from(it, turn); });
  }
  code_.run(Op::end_copies);
}

/// What lies past the weights' edges is left out, but for the rest of a quad, and no result that is
/// kept depends on it.
void WeightRing::fetch_from(const Stream& stream, const Expr& turn) {
  const Node& node = stream.node;
  const StreamedGemm& gemm = stream.gemm;
  const WeightLines& from = gemm.lines;
  const Scalar copied = from.is_aligned ? Scalar::four_words : scalar_of(node.out);
  const int64_t in_copy = from.is_aligned ? 16 / bytes_of(node.out) : 1;
  const int64_t lines = from.run_along_k ? gemm.columns() : gemm.depth;
  const int64_t length = from.run_along_k ? gemm.depth : gemm.columns();
  const int64_t in_line = length / in_copy, fetchers = tiling_.fetchers;
  // The fetchers cover this part of the stage at once.
  const int64_t wide =
      std::min(fetchers % in_line == 0 ? in_line : std::min<int64_t>(in_line, 16), fetchers);
  const int64_t high = fetchers / wide, shares_in_line = sdk::divide_up(in_line, wide);

  const Expr own_turn = code_.let("own_turn", as_unsigned(turn - stream.first));
  const Expr own_line = code_.let("own_line", fetcher_ / wide);
  const Expr own_start = code_.let("own_start", fetcher_ % wide * in_copy);
  code_.bind(var::k, own_turn % gemm.stages_in_pass * gemm.depth);
  code_.bind(var::n, own_turn / gemm.stages_in_pass * gemm.columns());
  const auto offset_of = [&](const Expr& line, const Expr& along) {
    return as_index(line) * from.line_stride + as_index(along) * from.stride;
  };
  const Expr corner = code_.let("corner", address_of(element(node.in[1])));
  const Expr own_offset = code_.let("own_offset", offset_of(own_line, own_start));
  const Expr place =
      code_.let("place", stage_of(stream, turn) + own_line * gemm.line() + own_start);
  // Unrolled for a whole stage of aligned copies, their addresses cost next to nothing.
  const Range shares{.end = sdk::divide_up(lines, high) * shares_in_line,
                     .unroll = !unrolls_ ? 1 : (from.is_aligned ? 32 : 16)};
  code_.loop("share", shares, [&](const Expr& share) {
    const Expr down = code_.let("down", share / shares_in_line * high);
    const Expr along = code_.let("along", share % shares_in_line * (wide * in_copy));
    const Expr line = code_.let("line", own_line + down),
               start = code_.let("start", own_start + along);
    const Expr exists = code_.let(
        "exists",
        (fetchers % wide == 0 || own_line < high) && (lines % high == 0 || line < lines) &&
            (in_line % wide == 0 || start < length) &&
            (node.k % gemm.depth == 0 || var::k + (from.run_along_k ? start : line) < node.k) &&
            (node.n % gemm.columns() == 0 || var::n + (from.run_along_k ? line : start) < node.n));
    const auto if_it_exists = [&](const Expr& it) {
      return Expr(Op::guarded_by, it->type, {exists, it});
    };
    const Expr source = code_.let(
        "source", corner + if_it_exists(own_offset) + if_it_exists(offset_of(down, along)));
    const Expr turned = gemm.is_swizzled() ? (start ^ swizzle_of(gemm, line)) - start : 0;
    code_.when(exists, [&] {
      code_.run(Op::copy_to_shared,
                {as_pointer(place + down * gemm.line() + along + turned, copied),
                 as_pointer(source, copied)});
    });
  });
}

void WeightRing::write_next_gemm() {
  const Stream& stream = streams_.at(written_++);
  const int64_t ahead = tiling_.stages - 1;
  code_.scope([&] {
    Worker worker(code_, stream, tiling_.rows);
    code_.loop("turn", {stream.first, stream.end}, [&](const Expr& turn) {
      code_.run(Op::await_copies, {ahead - 1});
      code_.run(Op::barrier);
      code_.when(fetches_, [&] {
        fetch(code_.let("fetched", turn + ahead), stream.first + ahead, stream.end + ahead);
      });
      code_.when(worker.works(), [&] {
        worker.take_turn(as_unsigned(turn - stream.first), stage_of(stream, turn), unrolls_);
      });
    });
  });
}

}  // namespace nnrun::gpu
