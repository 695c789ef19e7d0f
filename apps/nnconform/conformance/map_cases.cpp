// NNRUN_MAP: each function on hard values, and a few functions on every shape and layout.
#include <fmt/format.h>

#include "conformance/suite.hpp"
#include "ir/catalog.hpp"

namespace nnrun::conformance {
namespace {

void apply(Draft& draft, uint32_t function, Shape shape, const Operand& out,
           const std::function<Operand(int)>& input) {
  std::array<Operand, 3> inputs;
  for (int index = 0; index < function_info(function).arity; ++index) inputs[index] = input(index);
  draft.program().map(function, shape, out, {inputs[0], inputs[1], inputs[2]});
}

/// Every pair of special values, then `samples` of each kind of random value.
Elements arguments(Draft& draft, int input, int64_t samples) {
  const std::vector<double> special = special_values(draft.type);
  std::vector<double> values;
  for (size_t pair = 0; pair < special.size() * special.size(); ++pair) {
    const size_t choice[] = {pair, pair / special.size(), draft.rng.bits()};
    values.push_back(special[choice[input] % special.size()]);
  }
  return varied_elements(draft.rng, {draft.type, values}, samples);
}

void add_function(Suite& suite, const std::string& name, uint32_t function, Type result) {
  suite.add(name, [=, samples = suite.by_level(30, 2000, 100'000)](Draft& draft) {
    const int64_t count = arguments(draft, 0, samples).count();
    apply(draft, function, {1, count}, draft.trial.output(result, count).along(Axis::n),
          [&](int input) {
            return draft.trial.input(arguments(draft, input, samples)).along(Axis::n);
          });
  });
}

void add_functions(Suite& suite, Type type) {
  for (uint32_t function = 0; function < NNRUN_FUNCTION_COUNT; ++function) {
    const FunctionInfo& info = function_info(function);
    if (!(type == Type::i32 ? info.takes_i32 : info.takes_reals)) continue;
    const bool gives_bits = function == NNRUN_LOW_BITS || function == NNRUN_HIGH_BITS;
    add_function(suite, std::string(info.name), function, gives_bits ? Type::i32 : type);
  }
  if (type != Type::i32) add_function(suite, "to-i32", NNRUN_CONVERT, Type::i32);
  if (type != Type::f32) add_function(suite, "to-f32", NNRUN_CONVERT, Type::f32);
  if (type != Type::f64) return;
  for (const Type from : {Type::f32, Type::i32}) {
    suite.add("from-" + name_of(from), [from](Draft& draft) {
      draft.type = from;
      const Elements values = arguments(draft, 0, 50);
      draft.program().map(NNRUN_CONVERT, {1, values.count()},
                          draft.trial.output(Type::f64, values.count()).along(Axis::n),
                          {draft.trial.input(values).along(Axis::n)});
    });
  }
}

/// What a compiler is tempted to simplify: x + 0, x * 0, x / 3 as a product, a * b + c as one step.
void add_temptations(Suite& suite) {
  suite.add("constants", [](Draft& draft) {
    const Elements values(draft.type, special_values(draft.type));
    const Shape shape{1, values.count()};
    const Operand x = draft.trial.input(values).along(Axis::n);
    const double smallest = Element{draft.type, 1}.value();
    const double infinity = special_values(draft.type).back();
    for (const auto& [function, value] : {std::pair{NNRUN_ADD, 0.0},
                                          {NNRUN_SUBTRACT, -0.0},
                                          {NNRUN_MULTIPLY, 0.0},
                                          {NNRUN_MULTIPLY, -0.1},
                                          {NNRUN_DIVIDE, 3.0},
                                          {NNRUN_MAX, 0.0},
                                          {NNRUN_MIN, -0.0},
                                          {NNRUN_ADD, smallest},
                                          {NNRUN_LESS, infinity},
                                          {NNRUN_MAX, special_values(draft.type).front()}}) {
      const Operand number = draft.number(value);
      draft.program().map(function, shape, draft.output(extents_of(shape)), {x, number});
      draft.program().map(function, shape, draft.output(extents_of(shape)), {number, x});
    }
    draft.program().map(NNRUN_SUBTRACT, shape, draft.output(extents_of(shape)), {x, x});
    draft.program().map(NNRUN_EQUAL, shape, draft.output(extents_of(shape)), {x, x});
  });
  suite.add("only-constants", [](Draft& draft) {
    for (const uint32_t function : {NNRUN_COPY, NNRUN_TANH, NNRUN_DIVIDE, NNRUN_FMA}) {
      apply(draft, function, {2, 3}, draft.output(extents_of({2, 3})),
            [&](int input) { return draft.number(0.1 - input); });
    }
  });
  suite.add("product-then-sum", [](Draft& draft) {
    const Shape shape{1, 100};
    const Extents all = extents_of(shape);
    const Operand product = draft.local(draft.type, all);
    draft.program().map(NNRUN_MULTIPLY, shape, product, {draft.input(all), draft.input(all)});
    const Operand out = draft.output(all);
    draft.program().map(NNRUN_ADD, shape, out, {product, draft.input(all)});
  });
}

void add_shapes(Suite& suite, Type type) {
  const uint32_t function = type == Type::i32 ? NNRUN_SELECT : NNRUN_FMA;
  std::vector<Shape> shapes{{1, 1}, {0, 5}, {5, 0}, {0, 0}, {7, 1}, {3, 5}, {1, 17}, {2, 67}};
  if (suite.reaches(Level::standard)) {
    shapes.insert(shapes.end(), {{1, 16}, {33, 31}, {4, 256}, {1025, 3}, {1, 70'001}, {301, 257}});
  }
  for (const Shape shape : shapes) {
    suite.add(fmt::format("{}x{}", shape.m, shape.n), [=](Draft& draft) {
      apply(draft, function, shape, draft.output(extents_of(shape)),
            [&](int) { return draft.input(extents_of(shape)); });
    });
  }
}

void add_layouts(Suite& suite) {
  constexpr Shape shape{5, 37};
  for (const auto& named : {std::pair{"shifted", Layout::shifted},
                            {"padded", Layout::padded},
                            {"transposed", Layout::transposed},
                            {"reversed", Layout::reversed},
                            {"spaced", Layout::spaced}}) {
    suite.add(named.first, [=, layout = named.second](Draft& draft) {
      for (const auto& [to, from] :
           {std::pair{layout, layout}, {layout, Layout::dense}, {Layout::dense, layout}}) {
        const Operand out = draft.output(extents_of(shape), to);
        draft.program().map(NNRUN_SUBTRACT, shape, out,
                            {draft.input(extents_of(shape), from), draft.input(extents_of(shape))});
      }
    });
  }
  suite.add("broadcast", [=](Draft& draft) {
    const Operand out = draft.output(extents_of(shape));
    draft.program().map(
        NNRUN_SELECT, shape, out,
        {draft.input({{Axis::m, shape.m}}), draft.input({{Axis::n, shape.n}}), draft.input({})});
  });
  suite.add("in-place", [=](Draft& draft) {
    const Operand x = draft.input(extents_of(shape), Layout::padded);
    draft.program().map(NNRUN_MULTIPLY, shape, x, {x, x});
    draft.program().map(NNRUN_SUBTRACT, shape, x, {draft.number(-7), x});
  });
  suite.add("sliding-window", [=](Draft& draft) {
    const Operand line = draft.input({{Axis::n, shape.m + shape.n}});
    draft.program().map(NNRUN_COPY, shape, draft.output(extents_of(shape)), {line.along(Axis::m)});
  });
  suite.add("interleaved", [=](Draft& draft) {
    const Operand even = draft.input(extents_of(shape), Layout::spaced);
    draft.program().map(NNRUN_ADD, shape, even.at(1), {even, even.at(2)});
  });
}

}  // namespace

void add_map_cases(Suite& suite) {
  for (const Type type : {Type::f32, Type::i32, Type::f64}) {
    suite.begin_pack("function", type);
    add_functions(suite, type);
    if (type != Type::i32) add_temptations(suite);
    if (type != Type::f32 && !suite.reaches(Level::standard)) continue;
    suite.begin_group("map");
    add_shapes(suite, type);
    add_layouts(suite);
    if (type != Type::i32 && suite.reaches(Level::standard)) add_lookalike_cases(suite);
  }
}

}  // namespace nnrun::conformance
