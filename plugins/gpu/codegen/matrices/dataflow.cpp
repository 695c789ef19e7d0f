// Factorizations and solves in one launch, in tiles as wide as a warp. Tiles are dealt out by
// tickets, in their order, so a work-group only waits for some that have started. Tickets and flags
// start at -1.
#include "gpu/codegen/matrices/matrices.hpp"

namespace nnrun::gpu {
namespace {

Expr flags_of(const MatrixTask& task) {
  return pointer_to(task.group.scratch.back().buffer, task.group.scratch.back().type);
}

Expr next_ticket(const MatrixTask& task) {
  return {Op::take_ticket, {Scalar::i32}, {flags_of(task)}};
}

/// Left-looking: a work-group has one tile, and takes the products of the tiles on its left out of
/// it as those are finished. It factors the tile on the diagonal for itself, which saves a wait in
/// each panel.
class CholeskyDataflowWriter {
 public:
  explicit CholeskyDataflowWriter(const MatrixTask& task) : task_(task) {}

  Code write() && {
    take_tile();
    tile_ = code_.array("tile", task_.scalar(), own_count);
    diagonal_ = code_.array("diagonal", task_.scalar(), own_count);
    for_own_places([&](const Expr& own, const Expr& row, const Expr& column) {
      code_.set(tile_[own], task_.given(task_.clamped(first_row_ + row),
                                        task_.clamped(first_column_ + column)));
    });
    known_ = code_.variable("known", -1);
    code_.loop("panel", {.end = panel_ - 1},
               [&](const Expr& panel) { subtract_panel(panel, false); });
    pass_on_diagonal();
    code_.when(panel_ > 0, [&] { subtract_panel(panel_ - 1, true); });
    for_own_places([&](const Expr& own, const Expr& row, const Expr& column) {
      code_.set(lines_[row * line + column], diagonal_[own]);
      code_.set(lines_[(side + row) * line + column], tile_[own]);
    });
    code_.run(Op::barrier);
    factor();
    code_.when(below_ > 0,
               [&] { code_.run(Op::raise_flag, {finished_ + (panel_ + below_) * side, panel_}); });
    return std::move(code_);
  }

 private:
  static constexpr int64_t side = 32, line = side + 2, own_count = 8;

  void for_own_places(const std::function<void(const Expr&, const Expr&, const Expr&)>& work) {
    code_.unrolled("own", own_count,
                   [&](const Expr& own) { work(own, top_ + own / 2 * 8, left_ + own % 2 * 16); });
  }

  void take_tile() {
    // The diagonal tile's rows, then the work-group's own.
    lines_ = code_.let("lines", shared_memory(task_.scalar()));
    // Two columns of those rows, used in turn.
    quotients_ = code_.let("quotients", lines_ + 2 * side * line);
    news_ = code_.let("news", as_pointer(quotients_ + 4 * side, Scalar::i32));
    code_.when(var::thread == 0, [&] { code_.set(news_[2], next_ticket(task_)); });
    code_.run(Op::barrier);
    const Expr matrix = code_.let("matrix", as_index(news_[2] % task_.matrices()));
    // For each row of tiles: the last panel that it has finished, and whether its diagonal tile is
    // stored. Many poll them, so each row has a cache line of its own.
    finished_ = code_.let("finished", flags_of(task_) + 2 + matrix * (task_.tiles() * side));
    task_.locate_matrix(code_, matrix);
    panel_ = code_.variable("own_panel", 0);
    below_ = code_.variable("below", news_[2] / task_.matrices());
    code_.loop_while(below_ >= task_.tiles() - panel_, unroll_at_will, [&] {
      code_.set(below_, below_ - (task_.tiles() - panel_));
      code_.set(panel_, panel_ + 1);
    });
    first_column_ = code_.let("first_column", as_index(panel_ * side));
    first_row_ = code_.let("first_row", first_column_ + below_ * side);
    top_ = code_.let("top", var::thread / 16);
    left_ = code_.let("left", var::thread % 16);
  }

  /// It is passed on a panel early, while there is time to spare.
  void pass_on_diagonal() {
    const Expr is_stored = finished_ + 1 + panel_ * side;
    code_.when(below_ > 0, [&] {
      code_.when(var::thread == 0, [&] { code_.run(Op::await_flag, {is_stored, 0}); });
      code_.run(Op::barrier);
    });
    for_own_places([&](const Expr& own, const Expr& row, const Expr& column) {
      const Expr rest = task_.rest(first_column_ + row, column);
      const auto store = [&] {
        code_.set(rest, tile_[own]);
        code_.set(diagonal_[own], tile_[own]);
      };
      code_.when(
          below_ > 0, [&] { code_.set(diagonal_[own], call(Op::read_from_l2, {rest})); }, store);
    });
    code_.when(below_ == 0, [&] { code_.run(Op::raise_flag, {is_stored, 0}); });
  }

  void fetch_panel(const Expr& panel) {
    code_.when(panel > known_, [&] {
      const Expr half = var::thread / 64, flag = finished_ + (panel_ + half * below_) * side;
      code_.when(var::thread % 64 == 0,
                 [&] { code_.set(news_[half], call(Op::await_flag, {flag, panel})); });
      code_.run(Op::barrier);
      code_.set(known_, least(news_[0], news_[1]));
    });
    const Expr row = var::thread / side, column = var::thread % side;
    const Expr fetched = code_.array("fetched", task_.scalar(), 16);
    code_.unrolled("share", 16, [&](const Expr& share) {
      const Expr m =
          task_.clamped(select(share < 8, first_column_, first_row_) + share % 8 * 4 + row);
      code_.set(fetched[share], call(Op::read_from_l2, {task_.result(m, panel * side + column)}));
    });
    code_.unrolled("share", 16, [&](const Expr& share) {
      code_.set(lines_[(share * 4 + row) * line + column], fetched[share]);
    });
    code_.run(Op::barrier);
  }

  void subtract_panel(const Expr& panel, bool from_diagonal_too) {
    fetch_panel(panel);
    code_.loop("term", {.end = side, .step = 2, .unroll = 4}, [&](const Expr& term) {
      const Expr a = code_.array("a", task_.scalar(), 2), b = code_.array("b", task_.scalar(), 4);
      code_.run(Op::load_run, {b, lines_ + left_ * line + term, 2});
      code_.run(Op::load_run, {b + 2, lines_ + (left_ + 16) * line + term, 2});
      const auto subtract = [&](const Expr& chains, int64_t first_line) {
        code_.unrolled("own", own_count, [&](const Expr& own) {
          code_.when(own % 2 == 0, [&] {
            code_.run(Op::load_run, {a, lines_ + (first_line + top_ + own * 4) * line + term, 2});
          });
          for (const int at : {0, 1})
            subtract_product(code_, chains[own], a[at], b[own % 2 * 2 + at]);
        });
      };
      subtract(tile_, side);
      if (from_diagonal_too) subtract(diagonal_, 0);
    });
    code_.run(Op::barrier);
  }

  /// A pivot's root and divisions must wait for those of the one before, so each row has a thread
  /// that does little else. A second one has the row's later columns, and stays a pivot behind.
  void factor() {
    const Expr row = code_.let("row", var::thread % (2 * side));
    const Expr m =
        code_.let("own_row", select(row < side, first_column_ + row, first_row_ + row - side));
    const Expr later = code_.array("later", task_.scalar(), side - 2);
    const Expr quotient = code_.variable("quotient", cast(0, task_.scalar()));
    code_.unrolled("column", side - 2, [&](const Expr& column) {
      code_.set(later[column], lines_[row * line + column + 2]);
    });
    code_.loop("pivot", {.end = least(side, task_.node.m - first_column_)}, [&](const Expr& pivot) {
      const Expr before = code_.let("before", quotients_ + ((pivot & 1) ^ 1) * (2 * side));
      const auto catch_up = [&] {
        const Expr next = code_.let("next", fma(-before[row], before[pivot + 1], later[0]));
        code_.loop("column", {1, side - 2, 1, unroll_fully}, [&](const Expr& column) {
          code_.set(later[column - 1],
                    fma(-before[row], before[pivot + 1 + column], later[column]));
        });
        code_.set(lines_[row * line + pivot + 1], next);
      };
      code_.when(
          var::thread < 2 * side, [&] { divide_row(pivot, row, m, before, quotient); },
          [&] { code_.when(pivot > 0, catch_up); });
      code_.run(Op::barrier);
    });
  }

  void divide_row(const Expr& pivot, const Expr& row, const Expr& m, const Expr& before,
                  const Expr& quotient) {
    const Expr square = code_.variable("square", lines_[pivot * line + pivot]);
    const Expr rest = code_.variable("rest", lines_[row * line + pivot]);
    code_.when(pivot > 0, [&] {
      subtract_product(code_, square, before[pivot], before[pivot]);
      subtract_product(code_, rest, quotient, before[pivot]);
    });
    // Odd values in the rows that are of no use would send a divide down its slow path.
    const Expr exists = m < task_.node.m;
    code_.when(!(exists && select(row < side, pivot < row, below_ > 0)),
               [&] { code_.set(rest, 1); });
    const Expr root = code_.variable("root", task_.scalar());
    code_.when(!call(Op::try_root_and_quotient, {square, rest, root, quotient}), [&] {
      code_.set(root, task_.root_of(square));
      code_.set(quotient, quotient_of(rest, root));
    });
    code_.set(quotients_[(pivot & 1) * (2 * side) + row], quotient);
    code_.when(exists && (row >= side) == (below_ > 0) && row >= pivot, [&] {
      code_.set(task_.result(m, first_column_ + pivot), select(row == pivot, root, quotient));
    });
  }

  const MatrixTask& task_;
  Code code_;
  Expr lines_, quotients_, news_;  ///< In shared memory
  Expr finished_;
  Expr panel_, below_;  ///< Its tile's column, and how far that tile is below the diagonal
  Expr known_;          ///< The last panel known to be finished
  Expr first_row_, first_column_, top_, left_, tile_, diagonal_;
};

}  // namespace

Fragment write_cholesky_dataflow(const MatrixTask& task) {
  return {.code = CholeskyDataflowWriter(task).write(),
          .description = "Cholesky factorization as dataflow",
          .work_groups = task.matrices() * task.tiles() * (task.tiles() + 1) / 2,
          .threads = static_cast<int>(4 * task.side),
          .shared_bytes = 2 * bytes_of(task.node.out) * task.side * (task.side + 5),
          .resident = 4};
}

/// For one column. A warp has a tile of rows, and takes the products of the results above out of
/// them as those arrive in a mailbox, like a scan's.
Fragment write_solve_dataflow(const MatrixTask& task) {
  const int64_t side = task.side;
  Code code;
  const auto from_lane = [](const Expr& value, const Expr& lane) {
    return call(Op::from_lane, {value, lane});
  };
  const Expr ticket =
      code.let("ticket", from_lane(select(var::thread == 0, next_ticket(task), 0), 0));
  const Expr first_row = code.let("first_row", as_index(ticket / task.matrices() * side));
  const Expr matrix = code.let("matrix", as_index(ticket % task.matrices()));
  const Expr mailbox = code.let("mailbox", as_pointer(flags_of(task) + 2, task.scalar()) +
                                               matrix * (task.tiles() * side) + var::thread);
  task.locate_matrix(code, matrix);
  const Expr m = code.let("row", task.clamped(first_row + var::thread));
  const auto load_factors = [&](const std::function<Expr(const Expr& term)>& column) {
    const Expr factors = code.array("factors", task.scalar(), side);
    code.unrolled("term", side, [&](const Expr& term) {
      code.set(factors[term], task.triangle(m, column(term)));
    });
    return factors;
  };
  const Expr divisor = code.let("divisor", task.triangle(m, m));
  const Expr rest = code.variable("rest", task.given(m, 0));
  const Expr own_factors = load_factors([&](const Expr& it) { return least(first_row + it, m); });
  code.loop("first", {as_index(0), first_row, side}, [&](const Expr& first) {
    const Expr factors = load_factors([&](const Expr& it) { return first + it; });
    const Expr found = code.let("found", Expr(Op::receive, {task.scalar()}, {mailbox + first}));
    code.unrolled("term", side, [&](const Expr& term) {
      subtract_product(code, rest, factors[term], from_lane(found, term));
    });
  });
  const Expr result = code.variable("result", cast(0, task.scalar()));
  code.unrolled("pivot", side, [&](const Expr& pivot) {
    // Odd values in the other rows would send a divide down its slow path.
    const Expr found =
        code.let("found", quotient_of(select(var::thread == pivot, rest, divisor), divisor));
    code.when(var::thread == pivot, [&] { code.set(result, found); });
    subtract_product(code, rest, own_factors[pivot], from_lane(found, pivot));
  });
  code.run(Op::send, {mailbox + first_row, result});
  code.when(first_row + var::thread < task.node.m, [&] { code.set(task.result(m, 0), result); });
  return {.code = std::move(code),
          .description = "triangular solve as dataflow",
          .work_groups = task.matrices() * task.tiles(),
          .threads = static_cast<int>(side),
          .resident = 4};
}

}  // namespace nnrun::gpu
