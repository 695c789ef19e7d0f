#include "train/least_squares/slab_size.hpp"

#include <algorithm>
#include <bit>

#include "store/reals.hpp"
#include "train/least_squares/jacobian.hpp"

namespace nnrun {
namespace {

/// In reals. Each slab costs a pass over a triangle, so it is at least as large as one.
int64_t usual_slab(const Plan& plan) {
  const JacobianColumns columns(plan.network);
  const int64_t sharing = std::clamp<int64_t>(*plan.job.ensemble.members / 8, 1, 8);
  const int64_t wanted =
      std::max((int64_t{4} << 20) / sharing, columns.count() * columns.stride() / 2);
  constexpr double reals_of_each_mebibyte = 1 << 13;  // A sixteenth of the limit, in f64.
  const double most = *plan.job.backend.memory_limit * reals_of_each_mebibyte;
  return most > 0 && most < static_cast<double>(wanted) ? static_cast<int64_t>(most) : wanted;
}

/// The reals that a row, or a step of a sequence, counts for. Each weight's sensitivities have a
/// history, and these may be four times the slab's size.
int64_t reals_of_step(const Network& network) {
  int64_t histories = 1 + 2 * network.output_width();
  for (const Layer& layer : network.layers()) {
    if (layer.cell->is_recurrent || network.longest_delay_of(layer) > 0) {
      histories += 2 * layer.size;
    }
  }
  const int64_t rows = std::max(network.output_width(), histories / 4);
  return (network.takes_sequences() ? rows : network.output_width()) *
         JacobianColumns(network).stride();
}

}  // namespace

SlabSize choose_slab_size(const Plan& plan, int64_t bytes) {
  const Network& network = plan.network;
  const int64_t reals =
      bytes > 0 ? bytes / static_cast<int64_t>(size_of(plan.type())) : usual_slab(plan);
  const int64_t most_steps = std::max<int64_t>(reals / reals_of_step(network), 1);
  SlabSize size;
  if (network.takes_sequences()) size.padding = Padding(plan.data.windows);
  const int64_t steps = size.padding.steps, block = plan.block_for(plan.examples());
  if (steps > most_steps) {
    size.stretches = divide_up(steps, most_steps);
    size.padding.steps = equal_share(steps, most_steps);
    size.padding.is_needed = size.padding.is_needed || steps % size.padding.steps != 0;
  } else if (block * steps > most_steps) {
    size.examples = equal_share(block, most_steps / steps);
  } else {
    const auto fitting = static_cast<uint64_t>(most_steps / (block * steps));
    size.blocks = static_cast<int64_t>(std::bit_floor(fitting));
    size.examples = std::min(size.blocks * block, plan.examples());
  }
  const bool has_one_answer = network.timing().readout != Readout::step;
  size.rows_of_example = (has_one_answer ? 1 : size.padding.steps) * network.output_width();
  return size;
}

}  // namespace nnrun
