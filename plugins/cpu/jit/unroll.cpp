#include "cpu/jit/unroll.hpp"

#include <algorithm>
#include <cmath>

#include "sdk/tree.hpp"

namespace nnrun::cpu::jit {
namespace {

/// The vectors that go through elementwise work side by side. One alone would wait for itself for
/// longer than a processor can look ahead.
int64_t interleaved_vectors(int registers) { return registers / 4; }

/// For two multipliers with a latency of four cycles, fed by two loads in a cycle.
double cycles_for_a_term(int64_t rows, int64_t columns) {
  if (rows == 0 || columns == 0) return 0;
  return static_cast<double>(std::max<int64_t>(rows * columns, 8)) / 2 +
         static_cast<double>(rows + columns) / 8;
}

class Unroller {
 public:
  Unroller(const Kernel& kernel, Microtile tile) : kernel_(kernel), tile_(tile) {
    for (const Value& value : kernel.values) {
      Strides varies = value.access != none ? kernel.accesses[value.access].view.tile : Strides();
      for (const int input : value.in) {
        if (input != none)
          varies = {varies.row | varies_[input].row, varies.lane | varies_[input].lane};
      }
      varies_.push_back(value.op == Op::product ? Strides{1, 1} : varies);
    }
    ids_.assign(kernel.values.size() * tile.rows * tile.columns, none);
  }

  /// Takes the values from `first` up to `end`, none of them a product, a few places at a time.
  void add_elementwise(int first, int end, int64_t most_places) {
    const int64_t places = tile_.rows * tile_.columns;
    const int64_t batch = sdk::divide_up(places, sdk::divide_up(places, most_places));
    for (int64_t start = 0; start < places; start += batch) {
      for (int id = first; id < end; ++id) {
        for (int64_t place = start; place < std::min(start + batch, places); ++place) {
          const size_t known = result_.instances.size();
          const int instance = instance_at(id, place);
          if (result_.instances.size() > known && !result_.instances[instance].is_rematerialized)
            result_.order.push_back({instance});
        }
      }
    }
  }

  void add_product(int id) {
    std::vector<int> sums(tile_.rows * tile_.columns);
    for (int64_t place = 0; int& sum : sums) sum = instance_at(id, place++);
    result_.order.push_back(sums);
  }

  Unrolled result() && { return std::move(result_); }

 private:
  bool is_rematerialized(const Value& value) const {
    const auto overwrites = [&](const Value& it) {
      return it.op == Op::store && it.access == value.access;
    };
    return value.op == Op::constant ||
           (value.op == Op::load && std::ranges::none_of(kernel_.values, overwrites));
  }

  /// Places share an instance along an axis that makes no difference to it.
  int instance_at(int id, int64_t place) {
    Instance it{id, varies_[id].row != 0 ? place / tile_.columns : 0,
                varies_[id].lane != 0 ? place % tile_.columns : 0};
    int& known = ids_[(id * tile_.rows + it.row) * tile_.columns + it.column];
    if (known != none) return known;
    const Value& value = kernel_.values[id];
    std::ranges::transform(value.in, it.in.begin(), [&](int input) {
      return input == none ? none : instance_at(input, place);
    });
    it.is_rematerialized = is_rematerialized(value);
    result_.instances.push_back(it);
    return known = static_cast<int>(result_.instances.size()) - 1;
  }

  const Kernel& kernel_;
  Microtile tile_;
  std::vector<Strides> varies_;  ///< For each value, 0 along an axis where it doesn't.
  std::vector<int> ids_;         ///< Of the instances, by value, row and column.
  Unrolled result_;
};

}  // namespace

Microtile choose_microtile(const Kernel& kernel, int64_t columns, int registers) {
  int64_t terms = 0;
  for (const Value& value : kernel.values) {
    if (value.op == Op::product) terms = std::max(terms, kernel.accesses[value.access].terms);
  }
  if (terms <= 2) {
    const int64_t wide = std::min(columns, interleaved_vectors(registers));
    return {std::min(kernel.rows, interleaved_vectors(registers) / wide), wide};
  }
  // After a short chain, more sums than that would wait for their turn to be stored.
  const int64_t most_sums = terms <= 64 ? registers / 2 : registers / 4 * 3;
  Microtile best;
  double least = INFINITY;
  for (int64_t wide = 1; wide <= std::min(columns, most_sums); ++wide) {
    for (int64_t high = 1; high <= std::min(kernel.rows, most_sums / wide); ++high) {
      const auto cycles_of = [&](int64_t width) {
        const int64_t whole = kernel.rows / high;
        return static_cast<double>(whole) * cycles_for_a_term(high, width) +
               cycles_for_a_term(kernel.rows % high, width);
      };
      const int64_t whole = columns / wide;
      const double cycles =
          static_cast<double>(whole) * cycles_of(wide) + cycles_of(columns % wide);
      // The factors need registers too.
      if (cycles >= least || high * wide + std::min(high, wide) + 2 > registers) continue;
      least = cycles;
      best = {high, wide};
    }
  }
  return best;
}

Unrolled unroll(const Kernel& kernel, Microtile tile, int registers) {
  Unroller unroller(kernel, tile);
  const auto count = static_cast<int>(kernel.values.size());
  for (int first = 0, id = 0; id <= count; ++id) {
    if (id < count && kernel.values[id].op != Op::product) continue;
    unroller.add_elementwise(std::exchange(first, id + 1), id, interleaved_vectors(registers));
    if (id < count) unroller.add_product(id);
  }
  return std::move(unroller).result();
}

}  // namespace nnrun::cpu::jit
