// NNRUN_REDUCE and NNRUN_MATMUL, along k and across a loop.
#include <fmt/format.h>

#include <cmath>

#include "conformance/suite.hpp"

namespace nnrun::conformance {
namespace {

enum class Kind { add, max, matmul };
enum class Start { zero, from_other, in_place };

struct Sum {
  int64_t m, n, k, block;
  Layout a = Layout::dense;
  Layout b = Layout::dense;
  Layout out = Layout::dense;
  Start start = Start::zero;
};

/// Overwrites the random terms: `(draft, a's buffer, b's buffer or a's again)`.
using Seasoning = std::function<void(Draft&, Elements&, Elements&)>;

std::string sum_name(const Sum& sum) {
  std::string name = fmt::format("{}x{}x{}-by-{}", sum.m, sum.n, sum.k, sum.block);
  const std::string layouts{letter_of(sum.a), letter_of(sum.b), letter_of(sum.out)};
  if (layouts != "ddd") name += "-" + layouts;
  if (sum.start == Start::zero) return name;
  return name + (sum.start == Start::in_place ? "-in-place" : "-continued");
}

void write_sum(Draft& draft, Kind kind, const Sum& sum, bool across, const Seasoning& season) {
  const Shape shape{sum.m, sum.n};
  const Operand out = draft.input(extents_of(shape), sum.out,
                                  sum.start == Start::in_place ? Fill::plain : Fill::poisoned);
  Terms terms{sum.k, sum.block, across};
  if (sum.start == Start::in_place) terms.start = out;
  if (sum.start == Start::from_other) terms.start = draft.input({{Axis::n, sum.n}});
  const auto write = [&](Axis axis) {
    const Extent m{Axis::m, sum.m};
    const Extent n{Axis::n, sum.n};
    const Extent k{axis, sum.k};
    Operand a;
    Operand b;
    if (kind == Kind::matmul) {
      a = draft.input(across ? Extents{k, m} : Extents{m, k}, sum.a);
      b = draft.input({k, n}, sum.b);
      draft.program().matmul(shape, terms, out, a, b);
    } else {
      a = b = draft.input(across ? Extents{k, m, n} : Extents{m, n, k}, sum.a, Fill::spread);
      draft.program().reduce(kind == Kind::max ? NNRUN_MAX : NNRUN_ADD, shape, terms, out, a);
    }
    if (season) season(draft, draft.trial.contents[a.buffer], draft.trial.contents[b.buffer]);
  };
  if (across) {
    draft.program().loop(sum.k, NNRUN_INDEPENDENT, write);
  } else {
    write(Axis::k);
  }
}

void overwrite(Elements& elements, const std::function<double()>& value) {
  for (int64_t index = 0; index < elements.count(); ++index) {
    elements.set(index, Element::of(elements.type(), value()));
  }
}

/// Each product underflows to -0, so the sum is -0; padding with +0 would turn it into +0.
void negative_zeros(Draft& draft, Elements& a, Elements& b) {
  const double smallest = Element{draft.type, 1}.value();
  overwrite(b, [&] { return smallest; });
  overwrite(a, [&] { return &a == &b ? -0.0 : -smallest; });
}

void mixed_zeros(Draft& draft, Elements& a, Elements& /*b*/) {
  overwrite(a, [&] { return draft.rng.one_of({0.0, -0.0, -0.0, -1.0}); });
}

void subnormals(Draft& draft, Elements& a, Elements& /*b*/) {
  a = random_elements(draft.rng, draft.type, a.count(), Fill::tiny);
}

/// Sparse, so that most sums stay finite: a tile that masks by multiplying spreads them.
void non_finite(Draft& draft, Elements& a, Elements& b) {
  for (Elements* terms : {&a, &b}) {
    for (const double value : {INFINITY, -INFINITY, NAN}) {
      terms->set(draft.rng.between(0, terms->count() - 1), Element::of(draft.type, value));
    }
  }
}

/// Most of one factor is zero, as after a ReLU. Such terms still count where the other factor isn't
/// finite, and where a sum is -0.
Seasoning with_zeros(bool in_b, const Seasoning& first) {
  return [=](Draft& draft, Elements& a, Elements& b) {
    if (first) first(draft, a, b);
    Elements& terms = in_b ? b : a;
    for (int64_t index = 0; index < terms.count(); ++index) {
      if (draft.rng.between(0, 3) == 0) continue;
      terms.set(index, Element::of(draft.type, draft.rng.one_of({0.0, -0.0})));
    }
  };
}

class Adder {
 public:
  Adder(Suite& suite, Kind kind, bool across) : suite_(suite), kind_(kind), across_(across) {}

  void operator()(const Sum& sum, const std::string& flavour = "",
                  const Seasoning& season = nullptr) const {
    const char* prefix = kind_ == Kind::add ? "add-" : (kind_ == Kind::max ? "max-" : "");
    suite_.add(prefix + flavour + sum_name(sum), [=, kind = kind_, across = across_](Draft& draft) {
      write_sum(draft, kind, sum, across, season);
    });
  }

 private:
  Suite& suite_;
  Kind kind_;
  bool across_;
};

using enum Layout;

void add_basics(const Adder& add) {
  for (const Sum& sum : std::initializer_list<Sum>{
           {3, 5, 7, 7}, {2, 3, 0, 4}, {0, 3, 5, 2}, {2, 9, 23, 4}, {1, 1, 300, 7}}) {
    add(sum);
  }
  add({5, 18, 33, 8, transposed, transposed, padded});
  add({3, 17, 12, 12, reversed, spaced, dense, Start::in_place});
}

void add_orders(const Adder& add) {
  // Trees of 1 to 13 blocks and beyond, with whole and ragged last blocks.
  for (const auto& [k, block] : {std::pair{1, 1},
                                 {5, 1000},
                                 {13, 1},
                                 {24, 8},
                                 {41, 8},
                                 {97, 16},
                                 {256, 32},
                                 {353, 32},
                                 {1000, 64},
                                 {1031, 3}}) {
    add({2, 19, k, block});
  }
  add({1, 1, 100'003, 256});
  add({1, 2, 20'011, INT32_MAX});
  add({4, 0, 5, 5});
  add({67, 1, 35, 16, shifted, shifted, shifted});
  add({9, 33, 20, 6, padded, reversed, transposed});
  add({4, 21, 19, 32, dense, dense, dense, Start::from_other});
  add({2, 3, 0, 1, dense, dense, reversed, Start::from_other});
}

void add_hard_values(const Adder& add) {
  add({3, 17, 13, 5}, "negative-zero-", negative_zeros);
  add({4, 9, 5, 2}, "zeros-", mixed_zeros);
  add({3, 17, 11, 4}, "subnormal-", subnormals);
  add({9, 19, 11, 4}, "non-finite-", non_finite);
}

/// Sizes at which backends turn to tiles, packing and threads.
void add_large_products(Suite& suite, Type type) {
  const Adder add(suite, Kind::matmul, false);
  suite.begin_pack("large", type);
  for (const Layout a : {dense, transposed}) {
    for (const Layout b : {dense, transposed}) {
      add({131, 149, 277, a == b ? 277 : 64, a, b});
      if (suite.reaches(Level::thorough)) add({301, 299, 601, 256, a, b, padded});
    }
  }
  if (type == Type::f32) add({301, 299, 601, 601});
  add({256, 128, 256, 128});
  add({128, 256, 128, 128, transposed, dense, dense, Start::in_place});
  add({130, 141, 70, 70, shifted, padded, transposed, Start::from_other});
  add({133, 135, 37, 16}, "negative-zero-", negative_zeros);
  add({133, 135, 37, 37}, "non-finite-", non_finite);
  // A factor that outgrows a processor's caches.
  add({1031, 79, 523, 523, dense, dense, dense, Start::in_place});
  add({1021, 79, 518, 37});
  // Among the others of the pack, these are large enough for a GPU's largest tiles.
  add({250, 500, 126, 126});
  add({250, 500, 120, 120, transposed});
  add({250, 380, 150, 150, transposed});
  // Many short blocks, for split-k.
  add({301, 250, 601, 16});
  add({1010, 19, 601, 16, transposed});
  add({131, 35, 601, 16});
  add({250, 19, 601, 16});
  add({301, 19, 601, 16});
  add({3001, 11, 601, 16});
  add({11, 3001, 601, 16});
  add({1410, 35, 70, 32});
  add({630, 35, 277, 64});
  add({1150, 19, 277, 64});
  suite.begin_pack("skinny", type);
  for (const Layout layout : {dense, transposed}) {
    add({517, 1, 1030, 128, layout});
    add({1, 515, 1029, 1029, dense, layout});
    add({300, 10, 257, 257, dense, layout});
    add({7, 300, 2050, 128, layout});
  }
  add({512, 1, 1024, 32});
  // Matrices of some megabytes, which a GPU reads through shared memory.
  add({2203, 1, 1000, 72});
  add({1, 21'401, 104, 104, dense, transposed, dense, Start::in_place});
  add({37, 41, 700, 128, transposed});
  add({290, 310, 1, 1});
  add({300, 300, 3, 2});
  Adder(suite, Kind::add, false)({1, 301, 1000, 63, transposed});
  Adder(suite, Kind::max, false)({1000, 1, 301, 301});
  const Adder across(suite, Kind::matmul, true);
  suite.begin_pack("large-across", type);
  across({131, 149, 277, 35});
  across({128, 256, 256, 16});
  across({150, 140, 90, 90, dense, dense, transposed, Start::in_place});
  across({33, 32, 5003, 32});
}

/// Each in a loop of its own, so that it has the whole of a large GPU.
void add_lone_products(Suite& suite, Type type) {
  const std::vector<Sum> in_f32{{4090, 500, 21, 21}, {4090, 500, 38, 38}, {16'800, 30, 7, 7}};
  const std::vector<Sum> in_f64{{33'700, 60, 21, 21, transposed}};
  suite.begin_pack("large-alone", type);
  for (const Sum& sum : type == Type::f32 ? in_f32 : in_f64) {
    suite.add(sum_name(sum), [=](Draft& draft) {
      draft.program().loop(1, 0,
                           [&](Axis) { write_sum(draft, Kind::matmul, sum, false, nullptr); });
    });
  }
}

void add_sparse_products(Suite& suite, Type type) {
  const Adder add(suite, Kind::matmul, false);
  suite.begin_pack("sparse", type);
  for (const bool in_b : {false, true}) {
    const std::string factor = in_b ? "b-" : "a-";
    const Layout layout = in_b ? transposed : dense;
    add({160, 190, 300, 50, layout, layout}, factor, with_zeros(in_b, nullptr));
    add({256, 256, 96, 32, transposed}, factor + "negative-zero-",
        with_zeros(in_b, negative_zeros));
    add({250, 245, 70, 70}, factor + "non-finite-", with_zeros(in_b, non_finite));
  }
}

}  // namespace

void add_sum_cases(Suite& suite) {
  const bool in_depth = suite.reaches(Level::standard);
  for (const Type type : {Type::f32, Type::f64}) {
    for (const bool across : {false, true}) {
      if (type == Type::f64 && !in_depth && across) continue;
      for (const Kind kind : {Kind::add, Kind::max, Kind::matmul}) {
        const std::string group = kind == Kind::matmul ? "matmul" : "reduce";
        const std::string name = across ? group + "-across" : group;
        kind == Kind::add ? suite.begin_pack(name, type) : suite.begin_group(name);
        const Adder add(suite, kind, across);
        if (kind != Kind::max || in_depth) add_basics(add);
        if (kind != Kind::max && in_depth) add_orders(add);
        add_hard_values(add);
      }
    }
    if (!in_depth) continue;
    add_large_products(suite, type);
    add_lone_products(suite, type);
    add_sparse_products(suite, type);
  }
  suite.begin_pack("reduce", Type::i32);
  add_basics({suite, Kind::add, false});
  Adder(suite, Kind::add, true)({2, 3, 70, 16});
  if (in_depth) return;
  suite.begin_pack("tiles", Type::f32);
  Adder(suite, Kind::matmul, false)({67, 70, 37, 16});
}

}  // namespace nnrun::conformance
