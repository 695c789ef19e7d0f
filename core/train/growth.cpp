#include "train/growth.hpp"

#include <algorithm>
#include <map>
#include <numeric>

#include "base/error.hpp"

namespace nnrun {
namespace {

/// Where each of some values goes in a wider row.
struct Widening {
  std::vector<int64_t> places;
  int64_t width = 0;

  void append(const Widening& more) {
    for (const int64_t place : more.places) places.push_back(width + place);
    width += more.width;
  }
};

Widening unchanged(int64_t width) {
  Widening same{std::vector<int64_t>(width), width};
  std::iota(same.places.begin(), same.places.end(), 0);
  return same;
}

Widening among(std::span<const std::string> few, std::span<const std::string> all) {
  Widening widening{.width = std::ssize(all)};
  for (const std::string& word : few)
    widening.places.push_back(std::ranges::lower_bound(all, word) - all.begin());
  return widening;
}

class Grower {
 public:
  Grower(const Ensemble& ensemble, const Schema& schema) : old_(ensemble.network) {
    for (size_t i = 0; i < schema.inputs.size(); ++i) {
      const InputColumn &before = ensemble.schema.inputs[i], &now = schema.inputs[i];
      column_starts_[std::ssize(inputs_.places)] = inputs_.width;
      inputs_.append(now.is_text() ? among(before.categories, now.categories)
                                   : unchanged(static_cast<int64_t>(now.width())));
    }
    column_starts_[std::ssize(inputs_.places)] = inputs_.width;
    std::vector<Input> inputs = old_.inputs();
    for (Input& input : inputs) {
      Slice slice{input.first, input.width};
      sources_[input.name] = widen(slice, 0, 0);
      input.first = slice.first;
      input.width = slice.count;
    }
    std::vector<Layer> layers = old_.layers();
    for (Layer& layer : layers) {
      Widening& own = sources_[layer.name] = unchanged(layer.width());
      if (layer.embedding) own = widen_embedding(layer);
      if (layer.first_output && schema.task == Task::classification)
        own = among(ensemble.schema.labels, schema.labels);
      if (!layer.conv) layer.size = own.width;
    }
    network.emplace(std::move(inputs), std::move(layers), old_.timing());
    if (std::ranges::equal(old_.layers(), network->layers(), {}, &Layer::modules, &Layer::modules))
      return;
    throw InputError("model.start_from: new categories would change which layers are residual");
  }

  std::vector<double> carry(std::span<const double> weights) const {
    std::vector<double> grown(network->flat_size());
    for (size_t index = 0; const Parameter& before : old_.parameters()) {
      const Parameter& now = network->parameters()[index++];
      const Widening rows = rows_of(before, now), columns = columns_of(before, now);
      const bool are_classes = old_.layers()[before.layer].first_output.has_value();
      std::fill_n(&grown[now.offset], now.count(), now.start.value_or(0));
      for (int64_t row = 0; row < before.rows; ++row) {
        const std::span from =
            weights.subspan(before.offset + row * before.columns, before.columns);
        double* to = &grown[now.offset + rows.places[row] * now.columns];
        if (are_classes) {
          const double sum = std::accumulate(from.begin(), from.end(), 0.0);
          std::fill_n(to, now.columns, sum / static_cast<double>(before.columns));
        }
        for (size_t column = 0; column < from.size(); ++column)
          to[columns.places[column]] = from[column];
      }
    }
    return grown;
  }

  std::optional<Network> network;

 private:
  /// Of whole columns, counted from `first_before`, and from now on from `first_now`.
  Widening widen(Slice& slice, int64_t first_before, int64_t first_now) const {
    const int64_t first = first_before + slice.first, end = first + slice.count;
    if (!column_starts_.contains(first) || !column_starts_.contains(end))
      throw InputError("model.start_from: the model's network doesn't fit its columns");
    Widening own{.width = column_starts_.at(end) - column_starts_.at(first)};
    for (int64_t place = first; place < end; ++place)
      own.places.push_back(inputs_.places[place] - column_starts_.at(first));
    slice = {column_starts_.at(first) - first_now, own.width};
    return own;
  }

  Widening widen_embedding(Layer& layer) {
    Embedding& it = *layer.embedding;
    const int64_t before = old_.find_input(layer.from.front().source)->first;
    const int64_t now = column_starts_.at(before);
    Widening outputs = unchanged(total_count(it.numbers) * (1 + it.size)), flags;
    // A number's flag is a slice of its own, so these needn't be whole columns.
    const auto shifted = [&](Slice& slice) {
      const int64_t first = before + slice.first;
      for (const int64_t edge : {first, first + slice.count})
        if (!column_starts_.contains(edge)) column_starts_[edge] = inputs_.places[edge];
      return widen(slice, before, now);
    };
    for (Slice& slice : it.numbers) shifted(slice);
    for (Slice& slice : it.flags) flags.append(shifted(slice));
    tensors_[layer.name + ".flags.scale"] = flags;
    for (size_t index = 0; Slice & slice : it.categories)
      tensors_[fmt::format("{}.category{}.weight", layer.name, ++index)] = shifted(slice);
    outputs.append(flags);
    outputs.append(unchanged(std::ssize(it.categories) * it.category_size));
    return outputs;
  }

  /// A weight has a row for each value of its source, at each delay or place of a kernel.
  Widening rows_of(const Parameter& before, const Parameter& now) const {
    if (before.rows == now.rows) return unchanged(now.rows);
    if (tensors_.contains(now.name)) return tensors_.at(now.name);
    const Layer& layer = old_.layers()[now.layer];
    const bool is_of_state = now.role == Parameter::Role::state_weight;
    const Widening& source = sources_.at(is_of_state ? layer.name : layer.from[now.link].source);
    Widening rows;
    while (rows.width < now.rows) rows.append(source);
    return rows;
  }

  Widening columns_of(const Parameter& before, const Parameter& now) const {
    if (before.columns == now.columns) return unchanged(now.columns);
    return tensors_.contains(now.name) ? tensors_.at(now.name)
                                       : sources_.at(old_.layers()[now.layer].name);
  }

  const Network& old_;
  Widening inputs_;
  std::map<int64_t, int64_t> column_starts_;  ///< Among the inputs: before, and now
  std::map<std::string, Widening> sources_;   ///< Of each input and layer
  std::map<std::string, Widening> tensors_;   ///< Of those of an embedding
};

}  // namespace

Ensemble grown_to(const Ensemble& ensemble, const Schema& schema) {
  Ensemble grown = ensemble;
  grown.schema = schema;
  if (schema.input_width() == ensemble.schema.input_width() &&
      schema.output_width() == ensemble.schema.output_width())
    return grown;
  const Grower grower(ensemble, schema);
  grown.network = *grower.network;
  for (std::vector<double>& weights : grown.members) weights = grower.carry(weights);
  return grown;
}

}  // namespace nnrun
