// NNRUN_IOTA, NNRUN_GATHER and shuffles: what picks the rows of a batch.
#include <fmt/format.h>

#include "conformance/suite.hpp"

namespace nnrun::conformance {
namespace {

void add_iota(Suite& suite, const std::string& name, Shape shape, Layout layout,
              const Operand& pattern) {
  suite.add("iota-" + name, [=](Draft& draft) {
    draft.program().iota(shape, draft.output(extents_of(shape), layout), pattern);
  });
}

void add_iotas(Suite& suite) {
  const Operand counting = Operand().along(Axis::m, 100).along(Axis::n);
  add_iota(suite, "dense", {3, 67}, Layout::dense, counting);
  add_iota(suite, "empty", {0, 4}, Layout::dense, counting);
  add_iota(suite, "falling", {4, 9}, Layout::transposed, counting.at(5).along(Axis::n, -3));
  add_iota(suite, "constant", {2, 3}, Layout::reversed, Operand().at(-7));
  add_iota(suite, "wrapping", {3, 9}, Layout::padded,
           counting.at(INT32_MAX - 4).along(Axis::m, (int64_t{1} << 33) + 11));
  suite.add("iota-in-loops", [=](Draft& draft) {
    draft.program().loop(3, 0, [&](Axis step) {
      draft.program().loop(35, NNRUN_INDEPENDENT, [&](Axis row) {
        draft.program().iota({1, 5}, draft.output({{step, 3}, {row, 35}, {Axis::n, 5}}),
                             counting.along(step, -1000).along(row, 7));
      });
    });
  });
}

void add_shuffles(Suite& suite) {
  for (const int64_t size : {1, 2, 3, 17, 256, 257, 20'000, INT32_MAX}) {
    suite.add(fmt::format("shuffle-{}", size), [=](Draft& draft) {
      const Shape shape{3, std::min<int64_t>(size, 300)};
      const Operand position = draft.local(Type::i32, {{Axis::n, shape.n}});
      draft.program().iota({1, shape.n}, position, Operand().at(size - shape.n).along(Axis::n));
      const Operand key = draft.input({{Axis::m, shape.m}}, Layout::dense, Fill::any_bits);
      draft.program().map(NNRUN_SHUFFLE, shape, draft.output(extents_of(shape)),
                          {key, position, draft.number(static_cast<double>(size))});
    });
  }
  // As an epoch draws each member's order. The last batch's padding lies beyond the size.
  for (const auto& [size, places] : {std::pair{5, 8}, {21, 24}, {37, 40}, {131, 144}}) {
    suite.add(fmt::format("shuffle-{}-in-place", size), [size = size,
                                                         places = places](Draft& draft) {
      Program& program = draft.program();
      program.loop(2, NNRUN_INDEPENDENT, [&](Axis member) {
        const Operand key = draft.bound(Type::i32, {{member, 2}}, Fill::any_bits, Layout::dense);
        const Operand order =
            draft.bound(Type::i32, {{member, 2}, {Axis::n, places}}, Fill::poisoned, Layout::dense);
        program.iota({1, places}, order, Operand().along(Axis::n));
        program.map(NNRUN_SHUFFLE, {1, places}, order, {key, order, constant(Type::i32, size)});
      });
    });
  }
  // A size of 1 with a whole vector of positions, which "shuffle-1" lacks.
  suite.add("shuffle-1-many-times", [](Draft& draft) {
    const Shape shape{1, 67};
    const Operand position = draft.local(Type::i32, extents_of(shape));
    draft.program().iota(shape, position, Operand());
    draft.program().map(NNRUN_SHUFFLE, shape, draft.output(extents_of(shape)),
                        {draft.number(7), position, draft.number(1)});
  });
}

/// Indices that pass both ends of the table, some of them by as much as they can.
Operand indices(Draft& draft, const Extents& extents, int64_t size) {
  const Operand view = draft.bound(Type::i32, extents, Fill::any_bits, Layout::dense);
  Elements& values = draft.trial.contents.back();
  for (int64_t place = 0; place < values.count(); ++place) {
    if (place % 7 == 6) continue;
    values.set(place, Element::of(Type::i32, static_cast<double>(draft.rng.between(-1, size))));
  }
  return view;
}

void add_gather(Suite& suite, const std::string& name, Shape shape, int64_t size, Layout layout,
                const Extents& table, const Extents& index) {
  suite.add("gather-" + name, [=](Draft& draft) {
    Extents table_extents{{Axis::k, size}};
    table_extents.insert(table_extents.end(), table.begin(), table.end());
    const Operand from = draft.input(table_extents, layout, Fill::any_bits);
    const Operand picks = indices(draft, index, size);
    draft.program().gather(shape, draft.output(extents_of(shape), layout), from, size, picks);
  });
}

void add_gathers(Suite& suite) {
  add_gather(suite, "rows", {21, 35}, 50, Layout::dense, {{Axis::n, 35}}, {{Axis::m, 21}});
  add_gather(suite, "columns", {5, 19}, 9, Layout::transposed, {{Axis::m, 5}}, {{Axis::n, 19}});
  add_gather(suite, "elements", {4, 33}, 6, Layout::reversed, extents_of({4, 33}),
             extents_of({4, 33}));
  add_gather(suite, "of-one", {9, 2}, 1, Layout::padded, {{Axis::n, 2}}, {{Axis::m, 9}});
  add_gather(suite, "empty", {0, 3}, 4, Layout::dense, {{Axis::n, 3}}, {{Axis::m, 0}});
  suite.add("gather-constant", [](Draft& draft) {
    const Operand table = draft.input({{Axis::k, 4}, {Axis::n, 5}});
    for (const int index : {2, -1, 4}) {
      draft.program().gather({1, 5}, draft.output({{Axis::n, 5}}), table, 4,
                             constant(Type::i32, index));
    }
  });
}

}  // namespace

void add_index_cases(Suite& suite) {
  for (const Type type : {Type::i32, Type::f32, Type::f64}) {
    if (type != Type::i32 && !suite.reaches(Level::standard)) continue;
    suite.begin_pack("index", type);
    add_gathers(suite);
    if (type != Type::i32) continue;
    add_iotas(suite);
    add_shuffles(suite);
  }
}

}  // namespace nnrun::conformance
