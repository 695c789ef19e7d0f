// One pass of a blocked substitution. Each work-group finds the pass's rows of the result for
// itself, in a few columns, and takes their products out of its share of the rows below.
#include <bit>

#include "gpu/codegen/matrices/matrices.hpp"

namespace nnrun::gpu {
namespace {

class SolvePassWriter {
 public:
  explicit SolvePassWriter(const MatrixTask& task)
      : task_(task),
        side_(task.side),
        size_(task.node.m),
        columns_(std::min(static_cast<int64_t>(std::bit_floor(static_cast<uint64_t>(task.node.n))),
                          task.target.threads / side_)),
        threads_(side_ * std::min(columns_ * 2, task.target.threads / side_)) {}

  Fragment write() && {
    const int64_t shares = std::max<int64_t>(sdk::divide_up(size_ - side_, threads_), 1);
    const int64_t column_tiles = sdk::divide_up(task_.node.n, columns_);
    first_row_ = code_.let("first_row", pass() * side_);
    const Expr share = code_.let("share", var::group % shares);
    first_column_ = code_.let("first_column", var::group / shares % column_tiles * columns_);
    task_.locate_matrix(code_, var::group / shares / column_tiles);
    triangle_ = code_.let("triangle", shared_memory(task_.scalar()));
    found_ = code_.let("found", triangle_ + side_ * (side_ + 1));
    const Expr first_below = code_.let("first_below", first_row_ + side_ + share * threads_);
    const Expr row_below = code_.let("row_below", first_below + var::thread);
    const Expr sweeps = code_.let("sweeps", size_ > side_ && row_below < size_);

    // Asked for now, these arrive while the triangle is solved.
    factors_ = code_.array("factors", task_.scalar(), side_);
    below_ = code_.array("below", task_.scalar(), columns_);
    const Expr own_row = code_.let("own_below", guarded(row_below, size_ - 1));
    const Expr first_term = code_.let("first_term", guarded(first_row_, size_ - side_));
    code_.when(sweeps, [&] { load_row(own_row, first_term); });
    load_triangle();
    solve(share == 0, share == 0 || first_below < size_);
    code_.when(sweeps, [&] { sweep(row_below); });
    return {.code = std::move(code_),
            .description = "triangular solve",
            .work_groups = task_.matrices() * shares * column_tiles,
            .threads = static_cast<int>(threads_),
            .shared_bytes = bytes_of(task_.node.out) * side_ * (side_ + 1 + columns_),
            .passes = task_.tiles()};
  }

 private:
  static const Expr& pass() { return var::axis(NNRUN_AXIS_LOOP + pass_depth); }

  Expr left_at(const Expr& m, const Expr& column) const {
    const Expr n = least(first_column_ + column, task_.node.n - 1);
    return select(pass() == 0, task_.given(m, n), task_.rest(m, n));
  }

  void load_row(const Expr& m, const Expr& first_term) {
    code_.unrolled("term", side_, [&](const Expr& term) {
      code_.set(factors_[term], task_.triangle(m, first_term + term));
    });
    code_.unrolled("column", columns_,
                   [&](const Expr& column) { code_.set(below_[column], left_at(m, column)); });
  }

  /// A thread asks for its whole share before it waits for any.
  void load_triangle() {
    const int64_t count = sdk::divide_up(side_ * side_, threads_);
    const Expr entries = code_.array("entries", task_.scalar(), count);
    const Range all{.end = count, .unroll = task_.unroll()};
    code_.loop("own", all, [&](const Expr& own) {
      const Expr place = code_.let("place", own * threads_ + var::thread);
      const Expr m = code_.let("row", task_.clamped(first_row_ + place / side_));
      code_.set(entries[own], task_.triangle(m, least(first_row_ + place % side_, m)));
    });
    code_.loop("own", all, [&](const Expr& own) {
      const Expr place = code_.let("place", own * threads_ + var::thread);
      code_.when(place < side_ * side_, [&] {
        code_.set(triangle_[place / side_ * (side_ + 1) + place % side_], entries[own]);
      });
    });
  }

  void solve(const Expr& stores, const Expr& is_needed) {
    const Expr rows = code_.let("rows", as_int(least(side_, size_ - first_row_)));
    const Expr pivots = code_.let("pivots", select(is_needed, rows, 0));
    const Expr row = code_.let("row", var::thread / columns_), column = var::thread % columns_;
    const Expr solves = code_.let("solves", row < pivots);
    const Expr own_row = code_.let("own_row", guarded(row, rows - 1));
    const Expr rest = code_.variable("rest", cast(0, task_.scalar()));
    code_.when(solves, [&] { code_.set(rest, left_at(first_row_ + own_row, column)); });
    code_.run(Op::barrier);

    const Expr line = own_row * (side_ + 1);
    const Expr divisor = code_.let("divisor", select(solves, triangle_[line + own_row], 1));
    code_.loop("pivot", {.end = pivots, .unroll = task_.unroll()}, [&](const Expr& pivot) {
      const Expr factor = code_.let("factor", select(solves, triangle_[line + pivot], 0));
      code_.when(row == pivot, [&] { code_.set(found_[var::thread], quotient_of(rest, divisor)); });
      code_.run(Op::barrier);
      subtract_product(code_, rest, factor, found_[pivot * columns_ + column]);
    });
    const Expr n = first_column_ + column;
    code_.when(solves && stores && n < task_.node.n,
               [&] { code_.set(task_.result(first_row_ + row, n), found_[var::thread]); });
  }

  void sweep(const Expr& m) {
    code_.unrolled("column", columns_, [&](const Expr& column) {
      code_.loop("term", {.end = side_, .unroll = task_.unroll()}, [&](const Expr& term) {
        subtract_product(code_, below_[column], factors_[term], found_[term * columns_ + column]);
      });
      const Expr n = first_column_ + column;
      code_.when(n < task_.node.n, [&] { code_.set(task_.rest(m, n), below_[column]); });
    });
  }

  const MatrixTask& task_;
  int64_t side_, size_, columns_, threads_;
  Code code_;
  Expr first_row_, first_column_;
  Expr triangle_, found_;  ///< In shared memory
  Expr factors_, below_;   ///< Of the thread's row below
};

}  // namespace

Fragment write_solve(const MatrixTask& task) { return SolvePassWriter(task).write(); }

}  // namespace nnrun::gpu
