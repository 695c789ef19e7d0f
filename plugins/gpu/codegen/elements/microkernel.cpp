#include "gpu/codegen/elements/microkernel.hpp"

namespace nnrun::gpu {

Microkernel::Microkernel(Code& code, const Tile& tile, Scalar scalar, const Expr& worker)
    : code_(code),
      tile_(tile),
      stage_(tile),
      down_(tile.rows / tile.own_rows),
      across_(tile.columns / tile.own_columns),
      worker_(worker) {
  // Neighbouring threads cover a patch this wide, so that they share reads of both operands.
  const int patch = tile.patch();
  // Shared memory serves a quad to two threads at once if they lie in one square of four.
  const Expr in_squares =
      (worker & ~(2 * patch - 2)) | (worker & 2) * (patch / 2) | (worker & (2 * patch - 4)) >> 1;
  const Expr slot = code.let("slot", !tile.on_tensor_cores && patch >= 4 ? in_squares : worker);
  own_row_ = code.let("own_row", slot / patch % down_ * tile.row_run());
  own_column_ =
      code.let("own_column", (slot / patch / down_ * patch + slot % patch) * tile.column_run());
  chains_ = code.array("chains", scalar, count());
}

Expr Microkernel::column_in_tile(const Expr& column) const {
  const int64_t run = tile_.column_run();
  return column / run * (across_ * run) + own_column_ + column % run;
}

void Microkernel::start(const Expr& stages) {
  a_tile_ = code_.variable("a_tile", call(Op::kept_shared, {stages + own_row_}));
  b_tile_ =
      code_.variable("b_tile", call(Op::kept_shared, {stages + stage_.start[1] + own_column_}));
  if (tile_.on_tensor_cores) return;
  next_a_ = code_.array("next_a", chains_.scalar(), tile_.own_rows);
  next_b_ = code_.array("next_b", chains_.scalar(), tile_.own_columns);
  read(0);
}

void Microkernel::move_by(const Expr& stages) {
  for (const Expr& tile : {a_tile_, b_tile_}) code_.set(tile, tile + stages * stage_.size);
}

void Microkernel::begin_step(int64_t unroll) {
  if (tile_.on_tensor_cores) return multiply_on_tensor_cores();
  code_.loop("deep", {.first = 1, .end = tile_.depth, .unroll = unroll},
             [&](const Expr& deep) { multiply(deep); });
}

void Microkernel::end_step() {
  if (!tile_.on_tensor_cores) multiply(0);
}

void Microkernel::read(const Expr& deep) {
  code_.unrolled("row", tile_.own_rows, tile_.row_run(), [&](const Expr& row) {
    code_.run(Op::load_run,
              {next_a_ + row, a_tile_ + deep * stage_.line[0] + row * down_, tile_.row_run()});
  });
  code_.unrolled("column", tile_.own_columns, tile_.column_run(), [&](const Expr& column) {
    code_.run(Op::load_run, {next_b_ + column, b_tile_ + deep * stage_.line[1] + column * across_,
                             tile_.column_run()});
  });
}

/// Adds the terms that were read last, while it reads the next.
void Microkernel::multiply(const Expr& next_deep) {
  const auto copy_of = [&](const char* name, const Expr& next, int64_t size) {
    const Expr copy = code_.array(name, next.scalar(), size);
    code_.unrolled("own", size, [&](const Expr& own) { code_.set(copy[own], next[own]); });
    return copy;
  };
  const int64_t columns = tile_.own_columns;
  const Expr a = copy_of("a", next_a_, tile_.own_rows), b = copy_of("b", next_b_, columns);
  read(next_deep);
  code_.unrolled("turn", count(), [&](const Expr& turn) {
    // To and fro, so that each fma has a factor in common with the one before.
    const Expr chain =
        code_.let("chain", select(turn / columns % 2 == 0, turn, turn ^ (columns - 1)));
    code_.set(chains_[chain], fma(a[chain / columns], b[chain % columns ^ swap()], chains_[chain]));
  });
}

/// A warp covers a patch of 8 x 4 workers, each with runs of 2 rows and 4 columns. The instruction
/// wants its terms spread over the threads of a patch's row, and b's columns over those of a
/// patch's column; even and odd columns take one instruction each.
void Microkernel::multiply_on_tensor_cores() {
  const int64_t a_line = stage_.line[0], b_line = stage_.line[1], columns = tile_.own_columns;
  const Expr term = code_.let("term", worker_ % 4);
  const Expr a_terms = code_.let("a_terms", a_tile_ + term * a_line);
  const Expr b_terms = code_.let("b_terms", b_tile_ + term * (b_line - 4) + worker_ / 4 % 8 * 2);
  const auto load_halves = [&](const Expr& registers, const Expr& early, int64_t line) {
    code_.run(Op::load_run, {registers, early, 2});
    code_.run(Op::load_run, {registers + 2, early + 4 * line, 2});
  };
  code_.unrolled("deep", tile_.depth, 8, [&](const Expr& deep) {
    const Expr a = code_.array("a", Scalar::f64, int64_t{2} * tile_.own_rows);
    code_.unrolled("row", tile_.own_rows, 2, [&](const Expr& row) {
      load_halves(a + 2 * row, a_terms + deep * a_line + row * down_, a_line);
    });
    code_.unrolled("column", columns, 4, [&](const Expr& column) {
      const Expr b = code_.array("b", Scalar::f64, 4);
      load_halves(b, b_terms + deep * b_line + column * across_, b_line);
      code_.unrolled("row", tile_.own_rows, 2, [&](const Expr& row) {
        code_.unrolled("odd", 2, [&](const Expr& odd) {
          const Expr corner = code_.let("corner", chains_ + row * columns + column + odd);
          code_.run(Op::tensor_fma, {a + 2 * row, b[odd], b[odd + 2], corner[0], corner[2],
                                     corner[columns], corner[columns + 2]});
        });
      });
    });
  });
}

}  // namespace nnrun::gpu
