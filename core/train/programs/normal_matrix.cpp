#include "train/programs/normal_matrix.hpp"

#include <algorithm>

#include "ir/reals.hpp"

namespace nnrun {
namespace {

/// In reals. Each slab costs a pass over a triangle, so it is at least as large as one.
int64_t usual_slab(const Plan& plan) {
  const JacobianColumns columns(plan.network);
  const int64_t sharing = std::clamp<int64_t>(plan.members_per_device / 8, 1, 8);
  const int64_t wanted =
      std::max((int64_t{4} << 20) / sharing, columns.count() * columns.stride() / 2);
  constexpr double reals_of_each_mebibyte = 1 << 13;  // A sixteenth of the limit, in f64.
  const double most = plan.memory_limit * reals_of_each_mebibyte;
  return most > 0 && most < static_cast<double>(wanted) ? static_cast<int64_t>(most) : wanted;
}

/// The reals that a row, or a step of a sequence, counts for. Each weight's sensitivities have a
/// history, and these may be four times the slab's size.
int64_t reals_of_step(const Network& network) {
  int64_t histories = 1 + 2 * network.output_width(), feature_maps = 0;
  for (const Layer& layer : network.layers()) {
    if (layer.conv || layer.cell->is_recurrent || network.longest_delay_of(layer) > 0) {
      histories += 2 * layer.width();
    }
    // They and their deltas can far outnumber a convolution's weights.
    if (layer.conv) feature_maps += 2 * layer.size * layer.positions();
  }
  const int64_t stride = JacobianColumns(network).stride();
  return network.takes_sequences() ? std::max(network.output_width(), histories / 4) * stride
                                   : network.output_width() * (stride + feature_maps);
}

/// Writes the slab's rows of J, and adds their products. Every slab has the same `jacobian`, which
/// the first one makes.
void write_slab(NamedProgram& program, const Plan& plan, const Slab& slab, Operand& jacobian) {
  const Network& network = plan.network;
  const JacobianColumns columns(network);
  const int64_t outputs = network.output_width();
  const int64_t each =
      (network.timing().readout == Readout::step ? slab.loop.padding.steps : 1) * outputs;
  const int64_t rows = slab.loop.count * each;
  if (jacobian.buffer == NNRUN_UNUSED) jacobian = program.local(plan.type, 0);
  int64_t& room = program.buffers()[jacobian.buffer].count;
  room = std::max(room, rows * columns.stride());

  const auto write_rows = [&](const Operand& first, const Operand& output) {
    slab.loop.write(program, network_on_rows(plan), slab.pick,
                    [&](const Example& example, Axis place) {
                      const Operand own = first.along(place, each * columns.stride());
                      network.takes_sequences()
                          ? write_sequence_jacobian(program, plan, example, slab.segment, own)
                          : write_row_jacobian(program, plan, example, output, own);
                    });
  };
  if (network.takes_sequences() || outputs == 1) {
    write_rows(jacobian, {});
  } else {
    const Operand numbers = program.local(Type::i32, outputs);
    program.set_label("outputs");
    program.iota({1, outputs}, numbers.along(Axis::n), Operand().along(Axis::n));
    program.loop(outputs, NNRUN_INDEPENDENT, [&](Axis output) {
      write_rows(jacobian.along(output, columns.stride()), numbers.along(output));
    });
  }

  const Operand sum = slab.sums.front().elements(),
                terms = jacobian.along(Axis::k, columns.stride());
  program.set_label("normal matrix");
  program.matmul({columns.count(), columns.count(), true},
                 {.count = rows,
                  .block = slab.continues ? rows : plan.block * each,
                  .start = slab.continues ? sum : Operand()},
                 sum, terms.along(Axis::m), terms.along(Axis::n));
}

}  // namespace

void write_normal_matrix(NamedProgram& program, const Plan& plan, const Operand& out,
                         int64_t slab_bytes) {
  const JacobianColumns columns(plan.network);
  const int64_t reals =
      slab_bytes > 0 ? slab_bytes / static_cast<int64_t>(size_of(plan.type)) : usual_slab(plan);
  const int64_t steps = std::max(reals / reals_of_step(plan.network),
                                 needs_reverse_jacobian(plan.network) ? plan.padding.steps : 1);
  const TensorView matrix{out, {columns.count(), columns.stride(), true}};
  Operand jacobian;
  const std::vector<TensorView> totals = sum_in_slabs(
      program, plan, {&matrix, 1}, {.padded_steps = steps, .steps = steps, .nests_deeply = true},
      [&](const Slab& slab) { write_slab(program, plan, slab, jacobian); });
  program.set_label("normal matrix");
  program.map(NNRUN_COPY, {columns.count(), columns.count(), true}, matrix.elements(),
              {totals.front().elements()});
}

}  // namespace nnrun
