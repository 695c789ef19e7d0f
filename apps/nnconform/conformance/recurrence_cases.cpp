// Gated recurrent layers, forward and back in time, from those whose weights fit a thread's
// registers to those that need many compute units.
#include <fmt/format.h>

#include "conformance/suite.hpp"

namespace nnrun::conformance {
namespace {

struct GatedLayer {
  Level level;
  int64_t members, rows, steps, width, gates;
  int64_t block = 256;  ///< Of the backward products
};

class SequenceWriter {
 public:
  SequenceWriter(Draft& draft, const GatedLayer& layer, const Extent& member, const Extent& row)
      : draft_(draft),
        program_(draft.program()),
        layer_(layer),
        member_(member),
        row_(row),
        line_{1, layer.width},
        units_{Axis::n, layer.width},
        states_(draft.local(draft.type, {{Axis::m, layer.steps + 2}, units_}).along(Axis::m, 0)) {
    for (int64_t gate = 0; gate < layer.gates; ++gate) {
      weights_.push_back(draft.bound(draft.type, {member, {Axis::k, layer.width}, units_},
                                     Fill::plain, Layout::dense, 0.1));
    }
  }

  void write() {
    program_.map(NNRUN_COPY, {1, 2 * layer_.width}, states_,
                 {draft_.input({row_, {Axis::n, 2 * layer_.width}})});
    program_.loop(layer_.steps, 0, [&](Axis time) { step_forward({time, layer_.steps}); });
    const Operand carry = draft_.input({member_, row_, units_});
    program_.loop(layer_.steps, 0, [&](Axis time) { step_back({time, layer_.steps}, carry); });
  }

 private:
  static Operand as_terms(const Operand& it) { return it.along(Axis::n, 0).along(Axis::k); }
  Operand vector() { return draft_.local(draft_.type, {units_}); }

  /// Each gate goes on from its inputs' product. The state also takes the one of two steps before.
  void step_forward(const Extent& time) {
    constexpr int64_t inputs = 3;
    const Operand earlier = states_.along(time.axis, layer_.width);
    const Operand x = draft_.input({row_, time, {Axis::k, inputs}});
    Operand mixed = earlier;
    for (const Operand& weights : weights_) {
      const Operand drive = vector(), gate = vector(), next = vector();
      program_.matmul(line_, {inputs, inputs, false, draft_.input({member_, units_})}, drive, x,
                      draft_.input({member_, {Axis::k, inputs}, units_}));
      program_.matmul(line_, {layer_.width, layer_.width, false, drive}, gate,
                      as_terms(earlier.at(layer_.width)), weights);
      program_.map(NNRUN_TANH, line_, gate, {gate});
      program_.map(NNRUN_FMA, line_, next, {gate, mixed, drive});
      mixed = next;
    }
    const Operand state = earlier.at(2 * layer_.width);
    program_.map(NNRUN_TANH, line_, state, {mixed});
    program_.matmul({1, 1}, {layer_.width, 256}, draft_.output({member_, row_, time}),
                    as_terms(state), draft_.input({member_, {Axis::k, layer_.width}}));
  }

  void step_back(const Extent& time, const Operand& carry) {
    const Operand state =
        states_.at((layer_.steps + 1) * layer_.width).along(time.axis, -layer_.width);
    const Operand seed = vector();
    program_.matmul(line_, {1, 1}, seed, draft_.input({row_, time}), draft_.input({units_}));
    program_.map(NNRUN_ADD, line_, seed, {seed, carry});
    Operand delta = seed;
    for (Operand weights : weights_) {
      const Operand own = draft_.output({member_, row_, time, units_}), product = vector();
      program_.map(NNRUN_MULTIPLY, line_, own, {std::exchange(delta, own), state});
      std::swap(weights.stride[NNRUN_AXIS_N], weights.stride[NNRUN_AXIS_K]);
      program_.matmul(line_, {layer_.width, layer_.block}, product, as_terms(own), weights);
      program_.map(NNRUN_FMA, line_, carry, {carry, state, product});
    }
  }

  Draft& draft_;
  Program& program_;
  const GatedLayer& layer_;
  Extent member_, row_;
  Shape line_;
  Extent units_;
  Operand states_;
  std::vector<Operand> weights_;
};

}  // namespace

void add_recurrence_cases(Suite& suite) {
  constexpr auto layers = std::to_array<GatedLayer>({
      {Level::quick, 1, 3, 61, 30, 4},
      {Level::quick, 2, 3, 45, 45, 1, 16},
      {Level::standard, 1, 301, 40, 100, 3},
      {Level::standard, 1, 21, 9, 301, 3},
      {Level::standard, 3, 50, 7, 250, 4, 64},
      {Level::standard, 1, 200, 5, 512, 2},
      {Level::standard, 1, 3, 3, 1100, 1},
  });
  for (const Type type : {Type::f32, Type::f64}) {
    if (type == Type::f64 && !suite.reaches(Level::standard)) continue;
    suite.begin_pack("recurrence", type);
    for (const GatedLayer& it : layers) {
      if (!suite.reaches(it.level) || (type == Type::f64 && it.members * it.rows > 100)) continue;
      const std::string name =
          fmt::format("{}x{}x{}-of-{}x{}", it.members, it.rows, it.steps, it.gates, it.width);
      suite.add(name, [=](Draft& draft) {
        draft.program().loop(it.members, NNRUN_INDEPENDENT, [&](Axis member) {
          draft.program().loop(it.rows, NNRUN_INDEPENDENT, [&](Axis row) {
            SequenceWriter(draft, it, {member, it.members}, {row, it.rows}).write();
          });
        });
      });
    }
  }
}

}  // namespace nnrun::conformance
