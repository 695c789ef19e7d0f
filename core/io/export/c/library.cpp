#include "io/export/c/library.hpp"

#include <ranges>

#include "graph/node_writer.hpp"
#include "io/export/c/text.hpp"

namespace nnrun::exporting {
namespace {

struct Helper {
  std::string_view name, pattern;
};

constexpr Helper bit_casts[] = {{"to_bits", R"(
static $bits to_bits_$type($real x) {
  const union { $real real; $bits bits; } both = {.real = x};
  return both.bits;
}
)"},
                                {"from_bits", R"(
static $real from_bits_$type($bits bits) {
  const union { $real real; $bits bits; } both = {.bits = bits};
  return both.real;
}
)"}};

constexpr Helper vector_functions[] = {{"dot", R"(
// One chain of fma, from `sum` on.
static $real dot_$type($real sum, const $real *x, const $real *w, size_t count) {
  for (size_t k = 0; k < count; ++k) {
    sum = fma$f(x[k], w[k], sum);
  }
  return sum;
}
)"},
                                       {"sum", R"(
static $real sum_$type(const $real *x, size_t count) {
  $real sum = 0.0$f;
  for (size_t k = 0; k < count; ++k) {
    sum += x[k];
  }
  return sum;
}
)"},
                                       {"largest", R"(
static $real largest_$type(const $real *x, size_t count) {
  $real largest = -($real)INFINITY;
  for (size_t k = 0; k < count; ++k) {
    largest = max_$type(largest, x[k]);
  }
  return largest;
}
)"},
                                       {"push", R"(
// Drops the first `width` of `size` numbers, and puts `row` at the end.
static void push_$type($real *rows, size_t size, const $real *row, size_t width) {
  for (size_t k = 0; k + width < size; ++k) {
    rows[k] = rows[k + width];
  }
  for (size_t k = 0; k < width; ++k) {
    rows[size - width + k] = row[k];
  }
}
)"},
                                       {"fill", R"(
// Repeats `row` throughout `size` numbers.
static void fill_$type($real *rows, size_t size, const $real *row, size_t width) {
  for (size_t k = 0; k < size; ++k) {
    rows[k] = row[k % width];
  }
}
)"}};

constexpr Helper window_functions[] = {{"padded", R"(
// An element of a matrix that has zeros around it. An index below 0 has wrapped to a large one.
static $real padded_$type(const $real *x, size_t rows, size_t columns, size_t row, size_t column) {
  return row < rows && column < columns ? x[row * columns + column] : 0.0$f;
}
)"},
                                       {"window_dot", R"(
// One filter at one place. Its rows of taps lie `down` apart in `x`, and its taps `across`.
static $real window_dot_$type($real sum, const $real *x, const $real *w, size_t rows, size_t down,
    size_t taps, size_t across, size_t channels) {
  for (size_t row = 0; row < rows; ++row) {
    for (size_t tap = 0; tap < taps; ++tap, w += channels) {
      sum = dot_$type(sum, x + row * down + tap * across, w, channels);
    }
  }
  return sum;
}
)"},
                                       {"window_max", R"(
// One channel's largest number in a window. A NaN is passed on.
static $real window_max_$type(const $real *x, size_t rows, size_t down, size_t taps,
    size_t across) {
  $real best = x[0];
  for (size_t row = 0; row < rows; ++row) {
    for (size_t tap = 0; tap < taps; ++tap) {
      const $real next = x[row * down + tap * across];
      best = isnan(next) ? next : max_$type(best, next);
    }
  }
  return best;
}
)"}};

constexpr std::string_view long_sum = R"(
// Blocks of $block terms, whose sums are added in pairs, then pairs of pairs...
static $real $name_$type($parameters, size_t count) {
  $real unpaired[24];
  size_t depth = 0;
  for (size_t first = 0; first < count; first += $block) {
    const size_t terms = count - first < $block ? count - first : $block;
    $real sum = $chain;
    for (size_t before = first / $block; before % 2 == 1; before /= 2) {
      sum = unpaired[--depth] + sum;
    }
    unpaired[depth++] = sum;
  }
  $real total = 0.0$f;
  for (size_t k = depth; k > 0; --k) {
    total = k == depth ? unpaired[k - 1] : unpaired[k - 1] + total;
  }
  return total;
}
)";

std::vector<Definition> definitions_of(Type type) {
  Blanks blanks = blanks_of(type);
  blanks["block"] = std::to_string(sum_block);
  std::vector<Definition> all;
  const auto add = [&](const Helper& helper) {
    all.push_back({std::string(helper.name) + "_" + blanks["type"], fill(helper.pattern, blanks)});
  };
  const auto add_long = [&](const char* name, const char* parameters, const char* chain) {
    blanks["name"] = name;
    blanks["parameters"] = fill(parameters, blanks);
    blanks["chain"] = fill(chain, blanks);
    add({name, long_sum});
  };
  for (const Helper& helper : bit_casts) add(helper);
  for (Definition& definition : math_functions(type)) all.push_back(std::move(definition));
  for (const Helper& helper : vector_functions) add(helper);
  for (const Helper& helper : window_functions) add(helper);
  add_long("long_dot", "const $real *x, const $real *w",
           "dot_$type(0.0$f, x + first, w + first, terms)");
  add_long("long_sum", "const $real *x", "sum_$type(x + first, terms)");
  return all;
}

bool has_word(std::string_view text, std::string_view word) {
  for (size_t place = 0; (place = text.find(word, place)) != text.npos; ++place) {
    const size_t end = place + word.size();
    if ((place == 0 || !is_word_letter(text[place - 1])) &&
        (end == text.size() || !is_word_letter(text[end]))) {
      return true;
    }
  }
  return false;
}

}  // namespace

std::string library_for(std::string_view code) {
  std::string needed;
  for (const Type type : {Type::f64, Type::f32}) {
    std::string constants;
    const std::vector<Definition> all = definitions_of(type);
    for (const auto& [name, text] : all | std::views::reverse) {
      if (!has_word(code, name) && !has_word(needed, name)) continue;
      (text.starts_with('#') ? constants : needed).insert(0, text);
    }
    if (!constants.empty()) needed.insert(0, "\n" + constants);
  }
  return needed;
}

}  // namespace nnrun::exporting
