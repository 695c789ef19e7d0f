// NNRUN_LOOP: nesting, local buffers, ranges and repeated runs.
#include "conformance/suite.hpp"

namespace nnrun::conformance {
namespace {

constexpr Shape strip{1, 19};
const Extent along_strip{Axis::n, strip.n};

/// Neither forgets nor blows up, and no two steps commute.
void advance(Draft& draft, const Operand& state, const Operand& input) {
  draft.program().map(NNRUN_FMA, strip, state, {state, draft.number(-0.999), input});
}

void empty_loops(Draft& draft) {
  for (const uint32_t flags : {0U, uint32_t{NNRUN_INDEPENDENT}}) {
    const Operand untouched = draft.output({along_strip});
    draft.program().loop(0, flags, [&](Axis) {
      draft.program().map(NNRUN_COPY, strip, untouched, {draft.number(1)});
    });
    draft.program().loop(3, flags, [](Axis) {});
  }
  draft.trial.local(draft.type, 0);
}

/// Sums of no terms read nothing, wherever their views point.
void empty_sums(Draft& draft) {
  constexpr int64_t rows = 40;
  const Operand nothing = draft.input({{Axis::n, 0}});
  draft.program().loop(rows, NNRUN_INDEPENDENT, [&](Axis row) {
    const Operand terms = nothing.along(Axis::n, 0).along(row, int64_t{1} << 25);
    const auto out = [&] { return draft.output({{row, rows}, {Axis::n, 4}}); };
    draft.program().reduce(NNRUN_ADD, {1, 4}, {0, 1}, out(), terms.along(Axis::n));
    draft.program().matmul({1, 4}, {0, 1}, out(), terms, terms.along(Axis::n));
  });
}

void carried_state(Draft& draft) {
  const Operand state = draft.local(draft.type, {along_strip});
  draft.program().map(NNRUN_COPY, strip, state, {draft.number(0)});
  draft.program().loop(23, 0, [&](Axis time) {
    advance(draft, state, draft.input({{time, 23}, along_strip}, Layout::reversed));
    draft.program().map(NNRUN_COPY, strip, draft.output({{time, 23}, along_strip}), {state});
  });
}

/// Each step reads what the step before wrote, in the opposite order.
void recurrence(Draft& draft) {
  draft.program().loop(35, NNRUN_INDEPENDENT, [&](Axis row) {
    const Operand history = draft.input({{row, 35}, {Axis::m, 10}, along_strip}).along(Axis::m, 0);
    draft.program().loop(9, 0, [&](Axis time) {
      const Operand now = history.along(time, strip.n);
      draft.program().map(NNRUN_TANH, strip, now.at(strip.n),
                          {now.at(strip.n - 1).along(Axis::n, -1)});
    });
  });
}

/// A recurrent layer's states, too many for a near cache, are read again from last to first.
void long_history(Draft& draft) {
  constexpr int64_t rows = 35, steps = 500;
  Program& program = draft.program();
  const Operand weights = draft.input({{Axis::k, strip.n}, along_strip});
  const auto multiply = [&](const Operand& out, const Operand& in) {
    program.matmul(strip, {strip.n, strip.n}, out, in.along(Axis::n, 0).along(Axis::k), weights);
  };
  program.loop(rows, NNRUN_INDEPENDENT, [&](Axis row) {
    const Operand states =
        draft.local(draft.type, {{Axis::m, steps + 1}, along_strip}).along(Axis::m, 0);
    const Operand sums = draft.local(draft.type, {along_strip});
    const Operand result = draft.input({{row, rows}, along_strip});
    program.map(NNRUN_COPY, strip, states, {result});
    program.loop(steps, 0, [&](Axis time) {
      const Operand before = states.along(time, strip.n);
      multiply(sums, before);
      program.map(NNRUN_TANH, strip, before.at(strip.n), {sums});
    });
    program.loop(steps, 0, [&](Axis time) {
      multiply(sums, states.at(steps * strip.n).along(time, -strip.n));
      advance(draft, result, sums);
    });
  });
}

/// Four gates' weights, a little more than a large GPU's shared memory holds.
void wide_recurrence(Draft& draft) {
  constexpr int64_t rows = 9, steps = 5;
  const int64_t units = draft.type == Type::f32 ? 128 : 88;
  const Shape line{1, units}, all_gates{1, 4 * units};
  Program& program = draft.program();
  const Operand weights = draft.input({{Axis::k, units}, {Axis::n, all_gates.n}});
  program.loop(rows, NNRUN_INDEPENDENT, [&](Axis row) {
    const Operand state = draft.input({{row, rows}, {Axis::n, units}});
    program.loop(steps, 0, [&](Axis time) {
      const Operand gates = draft.output({{row, rows}, {time, steps}, {Axis::n, all_gates.n}});
      program.matmul(all_gates, {units, 256}, gates, state.along(Axis::n, 0).along(Axis::k),
                     weights);
      program.map(NNRUN_TANH, line, state, {gates.at(units)});
    });
  });
}

/// A first layer with one input, whose product has a single term.
void layer_of_one_input(Draft& draft) {
  constexpr int64_t rows = 70;
  Program& program = draft.program();
  program.loop(rows, NNRUN_INDEPENDENT, [&](Axis row) {
    const Operand product = draft.local(draft.type, {along_strip});
    const Operand biased = draft.local(draft.type, {along_strip});
    program.matmul(strip, {1, 256}, product, draft.input({{row, rows}}),
                   draft.input({along_strip}));
    program.map(NNRUN_ADD, strip, biased, {product, draft.input({along_strip})});
    program.reduce(NNRUN_ADD, strip, {rows, 32, true}, draft.output({along_strip}), biased);
  });
}

void nest(Draft& draft, Extents loops, Extents independent) {
  constexpr int64_t count = 2;
  if (loops.size() == NNRUN_MAX_DEPTH) {
    loops.push_back(along_strip);
    independent.push_back(along_strip);
    advance(draft, draft.input(independent), draft.input(loops));
    return;
  }
  const bool is_independent = loops.size() % 3 != 1;
  draft.program().loop(count, is_independent ? NNRUN_INDEPENDENT : 0, [&](Axis axis) {
    loops.push_back({axis, count});
    if (is_independent) independent.push_back({axis, count});
    nest(draft, loops, independent);
  });
}

/// The inner sum's result is a term of the outer one, as a sequence's gradient is of a batch's.
void nested_sums(Draft& draft) {
  const Operand total = draft.output(extents_of({5, strip.n}));
  draft.program().loop(11, NNRUN_INDEPENDENT, [&](Axis outer) {
    const Operand part = draft.local(draft.type, extents_of({5, strip.n}));
    draft.program().loop(13, NNRUN_INDEPENDENT, [&](Axis inner) {
      const Operand a = draft.input({{outer, 11}, {inner, 13}, {Axis::m, 5}});
      const Operand b = draft.input({{outer, 11}, {inner, 13}, along_strip});
      draft.program().matmul({5, strip.n}, {13, 4, true}, part, a, b);
    });
    draft.program().reduce(NNRUN_ADD, {5, strip.n}, {11, 2, true}, total, part);
  });
}

/// Terms that don't step along the loop are still added once for each iteration.
void repeated_terms(Draft& draft) {
  const Operand out = draft.output({along_strip});
  const Operand terms = draft.input({along_strip});
  draft.program().loop(37, NNRUN_INDEPENDENT, [&](Axis) {
    draft.program().reduce(NNRUN_ADD, strip, {37, 5, true}, out, terms);
  });
}

/// One chain, paused after each slab of rows.
void slabs(Draft& draft) {
  const Shape shape{7, strip.n};
  const Operand sum = draft.local(draft.type, extents_of(shape));
  draft.program().map(NNRUN_COPY, shape, sum, {draft.number(0)});
  draft.program().loop(4, 0, [&](Axis slab) {
    draft.program().loop(21, NNRUN_INDEPENDENT, [&](Axis row) {
      const Operand x = draft.local(draft.type, {along_strip});
      draft.program().map(NNRUN_TANH, strip, x, {draft.input({{slab, 4}, {row, 21}, along_strip})});
      draft.program().matmul(shape, {21, 21, true, sum}, sum, x.along(Axis::n, 0).along(Axis::m),
                             x);
    });
  });
  draft.program().map(NNRUN_COPY, shape, draft.output(extents_of(shape)), {sum});
}

/// Members around a ranged loop, with work before and after it that every run does in full.
void ranged(Draft& draft, int64_t steps, std::vector<Range> runs) {
  draft.trial.runs = std::move(runs);
  advance(draft, draft.input({along_strip}), draft.number(0.3));
  draft.program().loop(3, NNRUN_INDEPENDENT, [&](Axis member) {
    const Operand state = draft.input({{member, 3}, along_strip});
    draft.program().loop(steps, NNRUN_RANGED, [&](Axis step) {
      const Operand number = draft.local(Type::i32, {along_strip});
      const Operand push = draft.local(draft.type, {along_strip});
      draft.program().iota(strip, number, Operand().along(step, 3).along(Axis::n));
      draft.program().map(NNRUN_CONVERT, strip, push, {number});
      draft.program().map(NNRUN_SQRT, strip, push, {push});
      advance(draft, state, push);
      draft.program().map(NNRUN_COPY, strip,
                          draft.output({{step, steps}, {member, 3}, along_strip}), {state});
    });
    advance(draft, state, draft.number(0.7));
  });
}

void add_runs(Suite& suite, const std::string& group, int64_t steps,
              const std::vector<Range>& runs) {
  suite.begin_pack("run/" + group, Type::f32);
  suite.add("members", [=](Draft& draft) { ranged(draft, steps, runs); });
}

}  // namespace

void add_loop_cases(Suite& suite) {
  for (const Type type : {Type::f32, Type::f64}) {
    if (type == Type::f64 && !suite.reaches(Level::standard)) continue;
    suite.begin_pack("loop", type);
    suite.add("empty", empty_loops);
    suite.add("empty-sums", empty_sums);
    suite.add("carried-state", carried_state);
    suite.add("recurrence", recurrence);
    if (suite.reaches(Level::standard)) {
      suite.add("long-history", long_history);
      suite.add("wide-recurrence", wide_recurrence);
      suite.add("layer-of-one-input", layer_of_one_input);
    }
    suite.add("deepest", [](Draft& draft) { nest(draft, {}, {}); });
    suite.add("nested-sums", nested_sums);
    suite.add("repeated-terms", repeated_terms);
    suite.add("slabs", slabs);
  }
  add_runs(suite, "ranges", 12,
           {{0, 2},
            {2, 3},
            {5, 5},
            {7, 4},
            {1, 4},
            {10, UINT64_MAX},
            {12, 20},
            {uint64_t{1} << 32, (uint64_t{1} << 32) + 6}});
  if (!suite.reaches(Level::standard)) return;
  add_runs(suite, "many-steps", suite.by_level(0, 1500, 20'000), {Range{}});
  add_runs(suite, "many-runs", 2, std::vector<Range>(suite.by_level(0, 400, 5000)));
  suite.begin_pack("run/no-ranged-loop", Type::f32);
  suite.add("ignores-the-range", [](Draft& draft) {
    draft.trial.runs = {{0, 0}, {5, 6}, Range{}};
    const Operand state = draft.input({along_strip});
    draft.program().loop(3, 0, [&](Axis) { advance(draft, state, draft.number(0.3)); });
  });
}

}  // namespace nnrun::conformance
