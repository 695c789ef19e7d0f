// One pass of a blocked Cholesky factorization. It takes the products of the panel before out of
// every tile that is left, and finishes the tiles of its own panel. Each of those has a work-group,
// which factors the tile on the diagonal for itself, so that none waits for another.
#include "gpu/codegen/matrices/matrices.hpp"

namespace nnrun::gpu {
namespace {

class CholeskyPassWriter {
 public:
  CholeskyPassWriter(const MatrixTask& task, int64_t threads)
      : task_(task), side_(task.side), line_(side_ + 1), apart_(threads / side_) {}

  /// The `sweepers` of a matrix share the tiles right of the panel.
  Code write(int64_t sweepers) && {
    const int64_t tiles = task_.tiles();
    panel_ = code_.let("panel", as_int(var::axis(NNRUN_AXIS_LOOP + pass_depth)));
    const Expr worker = code_.let("worker", as_int(var::group % (tiles + sweepers)));
    task_.locate_matrix(code_, var::group / (tiles + sweepers));
    row_factors_ = code_.let("row_factors", shared_memory(task_.scalar()));
    column_factors_ = code_.let("column_factors", row_factors_ + side_ * line_);
    column_ = code_.let("column", var::thread % side_);
    top_ = code_.let("top", var::thread / side_);
    finishes_ = code_.let("finishes", worker < tiles);
    const Expr left = code_.let("left", tiles - 1 - panel_);
    const Expr jobs = code_.let("jobs", select(finishes_, least(worker, left) + 1,
                                               select(panel_ > 0, left * (left + 1) / 2, 0)));
    code_.loop("job", {select(finishes_, worker, worker - tiles), jobs, sweepers},
               [&](const Expr& job) { take_tile(job); });
    return std::move(code_);
  }

 private:
  void for_own_rows(const std::function<void(const Expr& own, const Expr& row)>& work) {
    code_.unrolled("own", side_ / apart_,
                   [&](const Expr& own) { work(own, code_.let("row", top_ + own * apart_)); });
  }
  Expr diagonal_rest(const Expr& m, const Expr& n) const { return task_.rest(m, n % side_); }

  void take_tile(const Expr& job) {
    // The tiles right of the panel are numbered row by row.
    const Expr root = call(Op::sqrt, {literal(Scalar::f32, 8) * job + 1});
    const Expr guess = code_.let("guess", as_int((root - 1) * literal(Scalar::f32, 0.5)));
    const auto before = [](const Expr& row) { return row * (row + 1) / 2; };
    const Expr down = code_.let("down", guess + (before(guess + 1) <= job) - (before(guess) > job));
    first_row_ = code_.let("first_row",
                           as_index(select(finishes_, panel_ + job, panel_ + 1 + down) * side_));
    first_column_ =
        code_.let("first_column",
                  as_index(select(finishes_, panel_, panel_ + 1 + job - before(down)) * side_));
    tile_ = code_.array("tile", task_.scalar(), side_ / apart_);
    diagonal_ = code_.array("diagonal", task_.scalar(), side_ / apart_);
    load();
    code_.run(Op::barrier);
    code_.when(panel_ > 0, [&] { subtract_panel(); });
    factor(job);
    for_own_rows([&](const Expr& own, const Expr& row) {
      const Expr m = code_.let("tile_row", first_row_ + row), n = first_column_ + column_;
      code_.when(m < task_.node.m && n < task_.node.m, [&] {
        code_.when(
            !finishes_ && first_row_ == first_column_,
            [&] { code_.set(diagonal_rest(m, n), tile_[own]); },
            [&] { code_.set(task_.result(m, n), tile_[own]); });
      });
    });
    code_.run(Op::barrier);
  }

  void load() {
    for_own_rows([&](const Expr& own, const Expr& row) {
      const Expr m = code_.let("tile_row", task_.clamped(first_row_ + row));
      const Expr above = code_.let("diagonal_row", task_.clamped(first_column_ + row));
      const Expr n = code_.let("tile_column", task_.clamped(first_column_ + column_));
      const Expr left =
          select(first_row_ == first_column_, diagonal_rest(m, n), task_.result(m, n));
      code_.set(tile_[own], select(panel_ < 2, task_.given(m, n), left));
      code_.set(diagonal_[own],
                select(!finishes_, 0,
                       select(panel_ < 2, task_.given(above, n), diagonal_rest(above, n))));
      const Expr earlier =
          code_.let("earlier", task_.clamped(greatest(panel_ - 1, 0) * side_ + column_));
      code_.when(panel_ > 0, [&] {
        code_.set(column_factors_[row * line_ + column_], task_.result(above, earlier));
        code_.set(row_factors_[row * line_ + column_], task_.result(m, earlier));
      });
    });
  }

  void subtract_panel() {
    code_.loop("term", {.end = side_, .unroll = task_.unroll()}, [&](const Expr& term) {
      const Expr factor = code_.let("factor", column_factors_[column_ * line_ + term]);
      for_own_rows([&](const Expr& own, const Expr& row) {
        subtract_product(code_, tile_[own], row_factors_[row * line_ + term], factor);
        code_.when(finishes_, [&] {
          subtract_product(code_, diagonal_[own], column_factors_[row * line_ + term], factor);
        });
      });
    });
  }

  /// A pivot's root and divisions must wait for those of the one before, so that path is kept
  /// short: a thread for each row takes the last product out of the pivot's column for itself,
  /// while the other columns catch up. The first and the last turn do only that catching up.
  void factor(const Expr& job) {
    // Two columns each, used in turn: the diagonal tile's rows, then the work-group's own.
    rests_ = code_.let("rests", column_factors_ + side_ * line_);
    quotients_ = code_.let("quotients", rests_ + 4 * side_);
    const Expr pivots = code_.let(
        "pivots", as_int(select(finishes_, least(side_, task_.node.m - first_column_), -2)));
    const Expr quotient = code_.variable("quotient", cast(0, task_.scalar()));
    code_.loop("pivot", {-1, pivots + 1, 1, task_.target.unrolls ? 2 : 1}, [&](const Expr& pivot) {
      const Expr now = code_.let("now", (pivot & 1) * (2 * side_));
      const Expr before = code_.let("before", 2 * side_ - now);
      code_.when(var::thread < 2 * side_ && pivot >= 0 && pivot < pivots,
                 [&] { divide_column(job, pivot, now, before, quotient); });
      code_.when(pivot > 0, [&] { catch_up(pivot, before); });
      code_.when(column_ == pivot + 1, [&] {
        for_own_rows([&](const Expr& own, const Expr& row) {
          code_.set(rests_[now + row], diagonal_[own]);
          code_.set(rests_[now + side_ + row], tile_[own]);
        });
      });
      code_.run(Op::barrier);
    });
  }

  void divide_column(const Expr& job, const Expr& pivot, const Expr& now, const Expr& before,
                     const Expr& quotient) {
    const Expr at_pivot = code_.let("at_pivot", before + (pivot & (side_ - 1)));
    const Expr square = code_.variable("square", rests_[at_pivot]);
    const Expr rest = code_.variable("rest", rests_[before + var::thread % (2 * side_)]);
    code_.when(pivot > 0, [&] {
      const Expr factor = code_.let("factor", quotients_[at_pivot]);
      subtract_product(code_, square, factor, factor);
      subtract_product(code_, rest, quotient, factor);
    });
    const Expr root = code_.let("root", task_.root_of(square));
    // Rows above the pivot are of no use, and odd values would send a divide down its slow path.
    const Expr matters = var::thread % side_ >= pivot || (var::thread >= side_ && job > 0);
    code_.set(quotient, quotient_of(select(matters, rest, root), root));
    code_.set(quotients_[now + var::thread],
              select(var::thread == side_ + pivot && job == 0, root, quotient));
  }

  void catch_up(const Expr& pivot, const Expr& before) {
    const Expr factor = code_.let("factor", quotients_[before + column_]);
    for_own_rows([&](const Expr& own, const Expr& row) {
      const Expr found = code_.let("found", quotients_[side_ + before + row]);
      subtract_product(code_, diagonal_[own], quotients_[before + row], factor);
      code_.when(column_ == pivot - 1, [&] { code_.set(tile_[own], found); });
      code_.when(column_ >= pivot, [&] { subtract_product(code_, tile_[own], found, factor); });
    });
  }

  const MatrixTask& task_;
  int64_t side_, line_;
  int64_t apart_;  ///< A thread's rows
  Code code_;
  Expr panel_, finishes_, column_, top_, first_row_, first_column_;
  Expr tile_, diagonal_;                                   ///< In registers
  Expr row_factors_, column_factors_, rests_, quotients_;  ///< In shared memory
};

}  // namespace

Fragment write_cholesky(const MatrixTask& task) {
  // With as many as there are tiles in a panel, a work-group that finishes one takes no other.
  const int64_t room = int64_t{task.target.compute_units} * 4 / task.matrices();
  const int64_t tiles = task.tiles();
  const int64_t sweepers = std::max(tiles, std::min(room - tiles, tiles * (tiles - 1) / 2));
  const int threads = std::min(task.target.threads, static_cast<int>(task.side * task.side));
  return {.code = CholeskyPassWriter(task, threads).write(sweepers),
          .description = "Cholesky factorization",
          .work_groups = task.matrices() * (tiles + sweepers),
          .threads = threads,
          .shared_bytes = 2 * bytes_of(task.node.out) * task.side * (task.side + 5),
          .resident = 4,
          .passes = tiles};
}

}  // namespace nnrun::gpu
