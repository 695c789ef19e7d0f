// With the channels last, the taps of one kernel row lie side by side. So a convolution is a matmul
// whose rows overlap, continued for each further kernel row or dilated tap, and nothing is
// unfolded.
#include <map>

#include "base/division.hpp"
#include "graph/lowering.hpp"
#include "graph/operator.hpp"
#include "graph/spatial.hpp"

namespace nnrun {
namespace {

Dims padded(const Dims& dims, Size2d before, Size2d after) {
  return {{before.height + dims.grid.height + after.height,
           before.width + dims.grid.width + after.width},
          dims.channels};
}

void write_padding(const OperatorSite& site) {
  const auto& [from, to, window, corner, slices] = site.geometry;
  const TensorView x{site.in[0], {from.grid.height, from.pitch()}};
  write_zeros(site.program, site.out, to.size());
  site.program.map(NNRUN_COPY, x.shape,
                   site.out.at(to.offset_of(corner)).along(Axis::m, to.pitch()).along(Axis::n),
                   {x.elements()});
}

/// How many taps of a kernel row one product can take.
int64_t adjacent_taps(const Window& window) {
  return window.dilation.width == 1 ? window.kernel.width : 1;
}

/// A tap's first weight.
Operand weights_of(const Operand& weights, const Geometry& it, Size2d tap) {
  return weights.at((tap.height * it.window.kernel.width + tap.width) * it.from.channels *
                    it.to.channels);
}

void write_convolution(const OperatorSite& site) {
  const Geometry& it = site.geometry;
  const int64_t taps = adjacent_taps(it.window), terms = taps * it.from.channels;
  WindowRow::for_each(site, [&](const WindowRow& row) {
    const Operand out = row.results(site.out);
    Operand start = site.in[2].buffer == NNRUN_UNUSED ? Operand() : site.in[2].along(Axis::n);
    for (Size2d tap{0, 0}; tap.height < it.window.kernel.height; ++tap.height) {
      for (tap.width = 0; tap.width < it.window.kernel.width; tap.width += taps) {
        site.program.matmul(
            row.shape(), {.count = terms, .block = terms, .start = start}, out,
            row.taps(site.in[0], tap, Axis::k),
            weights_of(site.in[1], it, tap).along(Axis::k, it.to.channels).along(Axis::n));
        start = out;
      }
    }
  });
}

/// How the taps along one axis lead from an input back to the deltas that it had a part in.
struct BackwardAxis {
  int64_t inputs, outputs, span, stride, dilation, zeros;

  BackwardAxis(const Geometry& it, int64_t Size2d::* axis)
      : inputs(it.from.grid.*axis),
        outputs(it.to.grid.*axis),
        span(it.window.span().*axis),
        stride(it.window.stride.*axis),
        dilation(it.window.dilation.*axis),
        zeros(it.corner.*axis) {}

  /// The zeros around the deltas that give each input a delta for all of its taps.
  int64_t before() const { return (span - 1 - zeros) / stride; }
  int64_t after() const {
    return std::max<int64_t>((inputs - 1 + zeros) / stride + 1 - outputs, 0);
  }
  /// The first input that a tap meets. It meets every `stride`th from there.
  int64_t phase(int64_t tap) const { return ((tap * dilation - zeros) % stride + stride) % stride; }
  /// That input's place among the padded deltas.
  int64_t first_delta(int64_t tap) const {
    return before() + (phase(tap) + zeros - tap * dilation) / stride;
  }
  int64_t count(int64_t phase) const { return divide_up(inputs - phase, stride); }
};

/// A continued product for each tap, over padded deltas. With a stride, the inputs fall into phases
/// that each meet only some taps, so no product is wasted between them.
void write_input_gradient(const OperatorSite& site) {
  const Geometry& it = site.geometry;
  const BackwardAxis down(it, &Size2d::height), across(it, &Size2d::width);
  const Size2d before{down.before(), across.before()};
  const Dims all = padded(it.to, before, {down.after(), across.after()});
  Operand deltas = site.in[0];
  if (all != it.to) {
    deltas = site.program.local(site.out.element_type(), all.size());
    write_padding({site.program, {it.to, all, {}, before}, deltas, {site.in[0]}});
  }
  std::map<Size2d, std::vector<Size2d>> phases;
  for (const Size2d tap : taps_of(it.window)) {
    const Size2d phase{down.phase(tap.height), across.phase(tap.width)};
    if (phase.height < down.inputs && phase.width < across.inputs) phases[phase].push_back(tap);
  }
  if (std::ssize(phases) < it.window.stride.area()) {
    write_zeros(site.program, site.out, it.from.size());
  }
  for (const auto& entry : phases) {
    const Size2d phase = entry.first;
    const Geometry part{
        .to = {{down.count(phase.height), across.count(phase.width)}, it.from.channels}};
    WindowRow::for_each({site.program, part}, [&](const WindowRow& row) {
      const Operand out = row.in(site.out, it.from, phase, it.window.stride).along(Axis::n);
      Terms terms{all.channels, all.channels};
      for (const Size2d tap : entry.second) {
        const Size2d first{down.first_delta(tap.height), across.first_delta(tap.width)};
        site.program.matmul(
            row.shape(), terms, out, row.in(deltas, all, first).along(Axis::k),
            weights_of(site.in[1], it, tap).along(Axis::n, all.channels).along(Axis::k));
        terms.start = out;
      }
    });
  }
}

/// Copies rows that lie `pitch` apart into a buffer whose rows are `new_pitch` long, zeros behind.
Operand with_pitch(Program& program, const TensorView& rows, int64_t pitch, int64_t new_pitch) {
  if (rows.shape.m == 1 || (pitch == new_pitch && rows.shape.n == pitch)) return rows.first;
  const Operand copy = program.local(rows.first.element_type(), rows.shape.m * new_pitch);
  if (new_pitch > rows.shape.n) write_zeros(program, copy, rows.shape.m * new_pitch);
  program.map(NNRUN_COPY, rows.shape, copy.along(Axis::m, new_pitch).along(Axis::n),
              {rows.elements().along(Axis::m, pitch)});
  return copy;
}

/// One example's. A sum has one axis, so an image's rows are laid end to end, and the windows that
/// straddle two of them get a delta of zero.
void write_weight_gradient(const OperatorSite& site) {
  const Geometry& it = site.geometry;
  const auto& [kernel, stride, dilation] = it.window;
  const int64_t rows = it.to.grid.height, filters = it.to.channels;
  const int64_t places = (it.from.grid.width + stride.width - 1) / stride.width;
  const int64_t step = stride.width * it.from.channels, taps = adjacent_taps(it.window);
  const Terms terms{(rows - 1) * places + it.to.grid.width, sum_block};
  const Operand delta = with_pitch(site.program, {site.in[1], {rows, it.to.pitch()}}, it.to.pitch(),
                                   places * filters);
  for (Size2d tap{0, 0}; tap.height < kernel.height; ++tap.height) {
    const Operand first = site.in[0].at(tap.height * dilation.height * it.from.pitch());
    const Operand x = with_pitch(site.program, {first, {rows, it.from.pitch()}},
                                 stride.height * it.from.pitch(), places * step);
    for (tap.width = 0; tap.width < kernel.width; tap.width += taps) {
      const TensorView out{weights_of(site.out, it, tap), {taps * it.from.channels, filters}};
      site.program.matmul(
          out.shape, terms, out.elements(),
          x.at(tap.width * dilation.width * it.from.channels).along(Axis::m).along(Axis::k, step),
          delta.along(Axis::k, filters).along(Axis::n));
    }
  }
}

constexpr Operator input_gradient{Operator::Code::derivative, write_input_gradient};
constexpr Operator weight_gradient{Operator::Code::derivative, write_weight_gradient};

Value convolution_vjp(const Geometry& it, Value y, size_t place, Value delta) {
  const std::vector<Value> in = y.graph().inputs_of(y.id());
  if (place == 0) return add_operation(input_gradient, it, it.from, {delta, in[1]});
  if (place == 1) return add_operation(weight_gradient, it, in[1].dims(), {in[0], delta});
  return sum_positions(delta, it.to);
}

/// `delta` is the convolution's `input_gradient`. Only its part within the zeros is computed.
Value padding_vjp(const Geometry& it, Value /*y*/, size_t /*place*/, Value delta) {
  const Geometry whole = delta.node().geometry;
  return add_operation(input_gradient, {it.from, whole.to, whole.window, it.corner}, it.from,
                       delta.graph().inputs_of(delta.id()));
}

Value convolution_jvp(const Tangents& tangents);

constexpr Operator zero_padding{Operator::Code::pad, write_padding, padding_vjp};
constexpr Operator convolution{Operator::Code::convolve, write_convolution, convolution_vjp,
                               convolution_jvp};

Value convolution_jvp(const Tangents& tangents) {
  const auto& [it, in, of] = tangents;
  const Value own = add_operation(convolution, it, it.to, {in[0], *of[1], *of[2]});
  return of[0] ? own + add_operation(convolution, it, it.to, {*of[0], in[1]}) : own;
}

}  // namespace

Value convolve(Value x, Value weights, Value bias, const Window& window, Size2d before,
               Size2d after) {
  if (const Dims all = padded(x.dims(), before, after); all != x.dims()) {
    x = add_operation(zero_padding, {x.dims(), all, {}, before}, all, {x});
  }
  const Dims to{window.places_in(x.dims().grid), bias.width()};
  return add_operation(convolution, {x.dims(), to, window}, to, {x, weights, bias});
}

}  // namespace nnrun
