#include "nn/modules/embedding.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>

#include "graph/slicing.hpp"

namespace nnrun::modules {
namespace {

using Basis = Embedding::Basis;

/// A scale learns this much faster than a weight, so that it can soon turn an idle input down.
constexpr double rate_of_scales = 60;
/// In interquartile ranges from the median.
constexpr double clipping_limit = 3;

std::string category_tensor(size_t index) { return fmt::format("category{}.weight", index + 1); }

/// Within 6% of sin(2 pi x): two parabolas for each period.
Value wave(Value x) {
  const double no_fraction = x.node().type == Type::f32 ? 0x1.8p23 : 0x1.8p52;
  const Value turn = x - ((x + no_fraction) - no_fraction), size = abs(turn);
  return with_derivative(turn * fma(size, -16, 8), x,
                         [size](Value delta) { return delta * fma(size, -32, 8); });
}

double smoothly_clipped(double x) {
  return x / std::sqrt(1 + x * x / (clipping_limit * clipping_limit));
}

Value smoothly_clipped(Value x) {
  const Value finite = at_most(at_least(x, -1e9), 1e9);  // For its square's sake.
  return finite /
         apply(NNRUN_SQRT, {fma(finite * finite, 1 / (clipping_limit * clipping_limit), 1)});
}

Value embedded(const LayerScope& scope, Value numbers) {
  const Embedding& it = *scope.layer().embedding;
  const Dims dims{{1, it.size * numbers.width()}, it.terms};
  const Value repeated = take(numbers, std::vector(it.size, Slice{0, numbers.width()}));
  const Value slope = scope.tensor("basis.slope"), offset = scope.tensor("basis.offset");
  const Value place = fma(broadcast(reshape(repeated, {dims.grid}), dims), slope, offset);
  const Value basis = it.basis == Basis::periodic ? wave(place) : at_most(at_least(place, -1), 1);
  return sum_channels(reshape(basis * scope.tensor("basis.weight"), dims));
}

/// The median and the interquartile range, or where that is 0 half the range.
std::pair<double, double> center_and_spread(std::span<const double> sorted) {
  const auto quartile = [&](size_t number) { return sorted[(sorted.size() - 1) * number / 4]; };
  const double middle = quartile(3) - quartile(1);
  return {quartile(2), middle > 0 ? middle : (sorted.back() - sorted.front()) / 2};
}

/// The `bins + 1` edges of bins with about as many rows each. A common value counts as one bin's
/// worth, so that a column of mostly zeros has bins left for its other values.
std::vector<double> bin_edges(std::span<const double> sorted, int64_t bins) {
  std::vector<double> values, counts;
  for (const double value : sorted) {
    if (values.empty() || value != values.back()) {
      values.push_back(value);
      counts.push_back(0);
    }
    ++counts.back();
  }
  auto total = static_cast<double>(sorted.size());
  for (int round = 0; round < 8; ++round) {
    const double most = std::max(1.0, total / static_cast<double>(bins));
    total = 0;
    for (double& count : counts) total += count = std::min(count, most);
  }
  std::vector<double> edges;
  double below = counts.front();
  for (size_t index = 0; std::ssize(edges) <= bins;) {
    const double wanted = total * static_cast<double>(edges.size()) / static_cast<double>(bins);
    while (below < wanted && index + 1 < values.size()) below += counts[++index];
    edges.push_back(values[index]);
  }
  return edges;
}

}  // namespace

std::vector<Parameter> embedding_parameters(const Layer& layer) {
  const Embedding& it = *layer.embedding;
  const int64_t numbers = total_count(it.numbers);
  std::vector<Parameter> all;
  const auto add = [&](Parameter parameter) {
    parameter.role = Parameter::Role::vector;
    parameter.decays = false;
    if (parameter.columns > 0) all.push_back(std::move(parameter));
  };
  const auto add_scale = [&](const char* name, int64_t count) {
    add({.name = name, .columns = count, .start = 1, .rate = rate_of_scales});
  };
  add({.name = "numbers.center", .columns = numbers, .start = 0, .rate = 0});
  add({.name = "numbers.inverse_spread", .columns = numbers, .start = 1, .rate = 0});
  add_scale("numbers.scale", numbers);
  const auto add_basis = [&](const char* name, double limit, double rate) {
    add({.name = name,
         .columns = it.size * numbers * it.terms,
         .shape = {it.size, numbers, it.terms},
         .bound = limit,
         .rate = rate});
  };
  const bool is_periodic = it.basis == Basis::periodic;
  const double bound = 1 / std::sqrt(static_cast<double>(std::max<int64_t>(it.terms, 1)));
  add_basis("basis.slope", std::numbers::sqrt3, is_periodic ? 1 : 0);
  add_basis("basis.offset", 0.5, is_periodic ? 0.25 : 0);
  // Random steps are noise that must first be unlearned, so they start low and learn fast.
  add_basis("basis.weight", is_periodic ? bound : bound / 10, is_periodic ? 1 : 5);
  add_scale("basis.scale", it.size * numbers);
  add_scale("flags.scale", total_count(it.flags));
  for (size_t index = 0; index < it.categories.size(); ++index) {
    all.push_back({.name = category_tensor(index),
                   .rows = it.categories[index].count,
                   .columns = it.category_size,
                   .bound = 0.1,
                   .rate = 4});
  }
  return all;
}

Value apply_embedding(const LayerScope& scope, Value x) {
  const Embedding& it = *scope.layer().embedding;
  std::vector<Value> parts;
  if (!it.numbers.empty()) {
    const Value centred = take(x, it.numbers) - scope.tensor("numbers.center");
    const Value numbers = smoothly_clipped(centred * scope.tensor("numbers.inverse_spread"));
    parts.push_back(numbers * scope.tensor("numbers.scale"));
    if (it.size > 0) {
      const Value sums = embedded(scope, numbers);
      parts.push_back(sums * scope.tensor("basis.scale"));
    }
  }
  if (!it.flags.empty()) {
    const Value flags = take(x, it.flags);
    parts.push_back(flags * scope.tensor("flags.scale"));
  }
  for (size_t index = 0; const Slice& one_hot : it.categories) {
    const Value table = scope.rows(scope.find(category_tensor(index++)), 0, one_hot.count);
    parts.push_back(matmul(take(x, {one_hot}), table));
  }
  return concatenate(parts);
}

std::vector<std::string> describe_embedding(const Layer& layer) {
  const Embedding& it = *layer.embedding;
  return {fmt::format("{} embedding", Embedding::basis_names.at(static_cast<size_t>(it.basis)))};
}

void fit_embedding(const Network& network, const InputSample& sample, double frequency,
                   std::span<double> weights) {
  const Layer& layer = network.layers().front();
  if (!layer.embedding || layer.embedding->numbers.empty()) return;
  const Embedding& it = *layer.embedding;
  const auto tensor = [&](std::string_view name) {
    const Parameter& found = network.parameter_of(0, name);
    return weights.subspan(found.offset, found.count());
  };
  const int64_t numbers = total_count(it.numbers), bins = it.size * it.terms;
  for (int64_t number = 0; const auto [first, count] : it.numbers) {
    for (int64_t input = first; input < first + count; ++input, ++number) {
      std::vector<double> values = sample(input);
      std::ranges::sort(values);
      const auto [center, spread] = center_and_spread(values);
      const double inverse = spread > 0x1p-60 ? 1 / spread : 1;
      tensor("numbers.center")[number] = center;
      tensor("numbers.inverse_spread")[number] = inverse;
      if (it.basis != Basis::piecewise) continue;
      // Each of a number's values has every so-manyth edge, so together they resolve them all.
      const std::vector<double> edges = bin_edges(values, bins);
      const auto edge = [&](int64_t index) {
        return smoothly_clipped((edges[std::clamp<int64_t>(index, 0, bins)] - center) * inverse);
      };
      for (int64_t bin = 0; bin < bins; ++bin) {
        const double low = edge(bin - (it.size - 1) / 2), high = edge(bin + 1 + it.size / 2);
        const int64_t place = (bin % it.size * numbers + number) * it.terms + bin / it.size;
        const double slope = high - low > 1e-6 ? 2 / (high - low) : 0;
        tensor("basis.slope")[place] = slope;
        tensor("basis.offset")[place] = -slope * (low + high) / 2;
      }
    }
  }
  if (it.basis != Basis::periodic) return;
  for (double& slope : tensor("basis.slope")) slope *= frequency;
}

}  // namespace nnrun::modules
