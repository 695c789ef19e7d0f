// Neighbouring terms of the weights swap places on chip, so that an fma finds its two factors in
// different banks of registers.
#include "gpu/codegen/scans/parts.hpp"

namespace nnrun::gpu {
namespace {

/// What `describe` gives for the product with this number.
Expr by_product(const ScanTiling& scan, const Expr& product,
                const std::function<Expr(const Node&)>& describe) {
  Expr chosen = describe(scan.products.back());
  for (auto number = std::ssize(scan.products) - 2; number >= 0; --number)
    chosen = select(product == number, describe(scan.products[number]), chosen);
  return chosen;
}

}  // namespace

ScanProducts::ScanProducts(Code& code, const ScanThread& thread, bool unrolls)
    : code_(code),
      thread_(thread),
      scan_(thread.scan),
      down_(scan_.rows / scan_.own_rows),
      across_(scan_.units / scan_.own_units),
      unroll_(!unrolls ? 1 : (scan_.holds_weights ? scan_.padded_width() : 8)) {
  const Node& first = scan_.products.front();
  worker_ =
      code.let("worker", least(greatest(var::thread - scan_.first_worker, 0), scan_.workers() - 1));
  own_chain_ = code.let("own_chain", worker_ / (down_ * across_));
  product_ = code.let("product", own_chain_ / first.blocks());
  first_term_ = code.let("first_term", own_chain_ % first.blocks() * first.block);
  const std::array place = place_in_squares(code, worker_ % (down_ * across_), across_,
                                            down_ % 2 == 0 && across_ % 2 == 0 ? 2 : 1);
  own_row_ = place[0];
  own_unit_ = place[1];
}

Expr ScanProducts::weight(const Expr& product, const Expr& unit, const Expr& term) const {
  const auto stride = [&](int axis) {
    return by_product(scan_, product, [&](const Node& it) { return it.in[1].stride[axis]; });
  };
  const Expr first = by_product(
      scan_, product, [](const Node& it) { return address_of(element(it.in[1], {0, 0, 0})); });
  const Expr column = as_index(least(thread_.first_unit + unit, scan_.width - 1));
  return (first + column * stride(NNRUN_AXIS_N))[as_index(term) * stride(NNRUN_AXIS_K)];
}

void ScanProducts::load_weights() {
  const int64_t padded = scan_.padded_width(), last = scan_.width - 1;
  if (scan_.holds_weights) {
    weights_ = code_.array("weights", thread_.results.scalar(), scan_.own_units * padded);
    return code_.unrolled("own", scan_.own_units, [&](const Expr& own) {
      code_.loop("term", {.end = padded, .unroll = unroll_}, [&](const Expr& term) {
        const Expr value = weight(product_, own_unit_ + own * across_, guarded(term, last));
        code_.set(weights_[own * padded + (term ^ 1)], select(term <= last, value, 0));
      });
    });
  }
  weights_ = code_.let("weights", thread_.results + scan_.chains() * thread_.points());
  code_.unrolled("product", std::ssize(scan_.products), [&](const Expr& product) {
    const Expr along_k = by_product(
        scan_, product, [](const Node& it) { return it.in[1].stride[NNRUN_AXIS_K] == 1; });
    const Range all{var::thread, scan_.units * padded, scan_.threads, unroll_};
    code_.loop("number", all, [&](const Expr& number) {
      const Expr own = code_.let("own", select(along_k, number / padded, number % scan_.units));
      const Expr term = code_.let("term", select(along_k, number % padded, number / scan_.units));
      const Expr value = code_.let("weight", weight(product, own, least(term, last)));
      code_.set(weights_[(product * scan_.units + own) * scan_.line() + (term ^ 1)],
                select(term <= last, value, 0));
    });
  });
}

void ScanProducts::run_step() {
  code_.when(var::thread - scan_.first_worker == worker_, [&] { multiply(); });
}

void ScanProducts::read_quads(const Expr& registers, const Expr& lines, int64_t count,
                              int64_t apart) {
  code_.unrolled("own", count, [&](const Expr& own) {
    code_.run(Op::load_run, {registers + 4 * own, lines + own * (apart * scan_.line()), 4});
  });
}

/// It reads each quad of terms a turn before it is due.
void ScanProducts::multiply() {
  const Scalar scalar = thread_.results.scalar();
  const int64_t rows = scan_.own_rows, units = scan_.own_units, padded = scan_.padded_width();
  const Expr vector = by_product(scan_, product_, [&](const Node& it) {
    return std::ranges::find(scan_.vectors, vector_of(it)) - scan_.vectors.begin();
  });
  const Expr a_lines = code_.let(
      "a_lines", thread_.vectors + (vector * scan_.rows + own_row_) * scan_.line() + first_term_);
  const Expr own_results =
      code_.let("own_results", thread_.results + own_chain_ * thread_.points() +
                                   own_row_ * scan_.units + own_unit_);
  const auto result = [&](const Expr& chain) {
    return own_results[chain / units * (down_ * scan_.units) + chain % units * across_];
  };
  const Expr chains = code_.array("chains", scalar, rows * units);
  const Expr next_a = code_.array("next_a", scalar, 4 * rows);
  read_quads(next_a, a_lines, rows, down_);
  const Expr continues =
      by_product(scan_, product_, [](const Node& it) { return it.has(NNRUN_CONTINUE); });
  code_.unrolled("chain", rows * units, [&](const Expr& chain) {
    code_.set(chains[chain], select(continues, result(chain), 0));
  });
  Expr b_lines, next_b;
  if (!scan_.holds_weights) {
    b_lines = code_.let(
        "b_lines", weights_ + (product_ * scan_.units + own_unit_) * scan_.line() + first_term_);
    next_b = code_.array("next_b", scalar, 4 * units);
    read_quads(next_b, b_lines, units, across_);
  }
  const auto move_on = [&](const Expr& next, const Expr& lines, int64_t count, int64_t apart) {
    const Expr now = code_.array("now", scalar, 4 * count);
    code_.unrolled("own", 4 * count, [&](const Expr& own) { code_.set(now[own], next[own]); });
    read_quads(next, lines, count, apart);
    return now;
  };
  const int64_t block = scan_.products.front().block;
  const Expr terms =
      code_.let("terms", scan_.products.front().blocks() == 1 ? padded
                         : scan_.width % block == 0           ? block
                                                              : least(block, padded - first_term_));
  code_.loop("first", {.end = terms, .step = 4, .unroll = unroll_}, [&](const Expr& first) {
    const Expr a = move_on(next_a, a_lines + first + 4, rows, down_);
    const Expr b =
        scan_.holds_weights ? weights_ : move_on(next_b, b_lines + first + 4, units, across_);
    code_.unrolled("turn", 4 * rows * units, [&](const Expr& turn) {
      const Expr term = turn / (rows * units), chain = turn % (rows * units), own = turn % units;
      const Expr line = scan_.holds_weights ? own * padded + first : 4 * own;
      code_.set(chains[chain],
                fma(a[chain / units * 4 + term], b[line + (term ^ 1)], chains[chain]));
    });
  });
  code_.unrolled("chain", rows * units,
                 [&](const Expr& chain) { code_.set(result(chain), chains[chain]); });
}

}  // namespace nnrun::gpu
