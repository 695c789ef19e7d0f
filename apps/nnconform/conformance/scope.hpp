#pragma once

#include <vector>

#include "conformance/draft.hpp"

namespace nnrun::conformance {

/// The character of one random program.
struct Style {
  /// How often it strays from what a plain network does, from 0 to 1. Backends keep their fastest
  /// paths for tidy programs, so both kinds are needed.
  double wildness = 0;
  int64_t most_elements = 0;  ///< That one instruction writes, over all iterations.
  int64_t most_products = 0;  ///< Likewise, of one matmul.
};

/// A matrix whose elements are all set, and of about unit size.
struct Value {
  Operand view;
  Shape shape;
  /// No other iteration of an open independent loop can reach these elements.
  bool writable = false;

  Value row(int64_t index) const;
  Value transposed() const;
  /// The row that `axis` names, of `count` rows.
  Value row_along(Axis axis, int64_t count, bool backwards) const;
};

/// What a random program may touch at one place in its loops. Programs are valid because all that
/// a scope offers is set, and because it offers for writing only what no other iteration sees.
class Scope {
 public:
  Scope(Draft& draft, const Style& style) : draft_(draft), style_(style) {}
  /// The scope inside a loop that was just opened.
  Scope enter(Axis axis, int64_t count, uint32_t flags) const;

  Draft& draft() const { return draft_; }
  Rng& rng() const { return draft_.rng; }
  Program& program() const { return draft_.program(); }
  /// True with `probability` in the wildest programs, and never in tidy ones.
  bool strays(double probability) const { return rng().chance(probability * style_.wildness); }
  const Extents& loops() const { return loops_; }
  /// How many elements an instruction here can afford to write, or products to sum.
  int64_t room() const { return std::max<int64_t>(style_.most_elements / iterations_, 1); }
  int64_t product_room() const { return std::max<int64_t>(style_.most_products / iterations_, 1); }

  /// From 1 to about 300, often at or beside a power of two.
  int64_t size(int64_t most) const;
  int64_t block(int64_t terms) const;

  /// A value to go on from: mostly a recent one, cut down to the room here.
  Value pick() const;
  /// Like `pick`, but writable: a new copy where there is none.
  Value pick_writable();
  /// Any view of that shape: a slice of an earlier value, a broadcast, or new data.
  Value partner(Shape shape) const;
  /// New data for each iteration.
  Value data(Shape shape) const;
  /// New data that only the first `depth` loops may step through, and only the independent ones.
  Value parameters(Shape shape, double scale, size_t depth) const;

  /// Not set yet: the caller writes all of it, and then may `keep` it.
  Value blank(Shape shape) const { return blank(draft_.type, shape); }
  Value blank(Type type, Shape shape) const;
  Value map(uint32_t function, Shape shape, std::initializer_list<Operand> inputs) const;
  Value scaled(const Value& value, double factor) const;
  /// Makes a value available to what follows.
  void keep(const Value& value) { values_.push_back(value); }

  /// Copies a value to a new output.
  void show(const Value& value) const;
  /// Shows the values that this scope made and nothing read.
  void show_leftovers() const;

 private:
  Layout layout() const;
  Value cut(Value value, Shape shape) const;
  Value fitted(const Value& value) const;

  Draft& draft_;
  Style style_;
  Extents loops_;
  std::vector<bool> independent_;
  int64_t iterations_ = 1;
  std::vector<Value> values_;
  size_t inherited_ = 0;
};

}  // namespace nnrun::conformance
