#include "data/target_splits.hpp"

#include <algorithm>
#include <array>
#include <cmath>

#include "base/error.hpp"
#include "base/memory.hpp"
#include "data/encoder.hpp"
#include "data/huge_pages.hpp"

namespace nnrun {
namespace {

class TargetFiller {
 public:
  TargetFiller(Table& table, const Arrangement& arrangement, Precision precision, Dataset& dataset)
      : table_(table),
        arrangement_(arrangement),
        precision_(precision),
        dataset_(dataset),
        splits_{&dataset.train, &dataset.validation, &dataset.test} {}

  void fill_numbers(std::span<const Limits> limits) {
    const std::size_t width = dataset_.schema.targets.size();
    require_memory(arrangement_.size() * width * sizeof(double));
    for (Split* split : splits_) {
      reserve_huge_pages(split->measured, split->rows * width);
      split->measured.resize(split->rows * width, NAN);
    }
    allocate(&Split::targets, width);
    TargetEncoder encoder(dataset_.schema, table_.places);
    const std::vector<double> none(width, NAN);
    std::vector<double> clipped(width);
    drain([&](std::size_t row, std::span<const double> values, Split& split, std::size_t place) {
      if (!table_.has_target[row]) values = none;
      for (std::size_t cell = place * width; const double value : values) {
        split.measured[cell++] = value;
        if (std::isnan(value)) ++split.missing_targets;
      }
      if (!limits.empty() && &split == &dataset_.train) {
        for (std::size_t i = 0; i < width; ++i) clipped[i] = limits[i].clip(values[i]);
        values = clipped;
      }
      encoder.encode(row, values, split.targets, place);
    });
    for_each_repeat([&](const Repeat& repeat, Split& split) {
      if (!repeat.feeds_back) {
        split.targets.set_row(repeat.place, none);
        split.missing_targets += width;
        return;
      }
      split.targets.copy_row(repeat.place, split_of(repeat.row).targets,
                             arrangement_.places[repeat.row]);
      unweighed_.emplace_back(&split, repeat.place);
    });
  }

  void fill_classes() {
    for (Split* split : splits_) split->classes.assign(split->rows, -1);
    const std::vector<std::string>&words = table_.targets.words(0),
          &labels = dataset_.schema.labels;
    std::vector<std::int32_t> classes(words.size(), -1);
    drain([&](std::size_t row, std::span<const double> label, Split& split, std::size_t place) {
      if (!table_.has_target[row]) {
        ++split.missing_targets;
        return;
      }
      const auto word = static_cast<std::size_t>(label[0]);
      if (classes[word] < 0) classes[word] = class_of(words[word]);
      split.classes[place] = classes[word];
      if (classes[word] >= std::ssize(labels)) unweighed_.emplace_back(&split, place);
    });
    for_each_repeat([](const Repeat&, Split& split) { ++split.missing_targets; });
  }

  /// Those of `data.sample_weight`, and 0 where a target is there but must not count in a loss.
  void fill_weights(const DataSettings& settings, std::span<const std::size_t> outlier_rows) {
    for (const std::size_t row : outlier_rows)
      unweighed_.emplace_back(&split_of(row), arrangement_.places[row]);
    if (table_.weights.empty() && unweighed_.empty()) return;
    allocate(&Split::weights, 1);
    const auto set = [](Split& split, std::size_t place, double weight) {
      split.weights.set_row(place, {&weight, 1});
    };
    for (std::size_t row = 0; row < arrangement_.parts.size(); ++row) {
      if (arrangement_.parts[row] == Part::none) continue;
      const double weight = !table_.has_target[row]  ? 0
                            : table_.weights.empty() ? 1
                                                     : table_.weights[row];
      if (weight > largest_in(precision_))
        refuse_too_large(table_.places(row), table_.roles.weight[0].name, weight);
      set(split_of(row), arrangement_.places[row], weight);
    }
    for_each_repeat([&](const Repeat& repeat, Split& split) { set(split, repeat.place, 0); });
    if (!table_.weights.empty()) {
      constexpr const char* names[] = {"training", "validation", "test"};
      for (std::size_t i = 0; i < splits_.size(); ++i) {
        if (!has_weight(*splits_[i]))
          settings.sample_weight.refuse(fmt::format("every {} row has the weight 0", names[i]));
      }
    }
    for (const auto& [split, place] : unweighed_) set(*split, place, 0);
    if (!has_weight(dataset_.validation))
      settings.validation.refuse("no validation row has a class that a training row has");
  }

 private:
  Split& split_of(std::size_t row) {
    return *splits_.at(static_cast<std::size_t>(arrangement_.parts[row]));
  }

  static bool has_weight(const Split& split) {
    for (std::size_t row = 0; row < split.rows; ++row) {
      if (split.weights.at(row, 0) > 0) return true;
    }
    return split.rows == 0;
  }

  std::int32_t class_of(const std::string& word) {
    const std::vector<std::string>& labels = dataset_.schema.labels;
    const auto found = std::ranges::lower_bound(labels, word);
    if (found != labels.end() && *found == word)
      return static_cast<std::int32_t>(found - labels.begin());
    dataset_.unseen_labels.push_back(word);
    return static_cast<std::int32_t>(labels.size() + dataset_.unseen_labels.size() - 1);
  }

  void drain(const auto& visit) {
    table_.targets.store().drain([&](std::size_t row, std::span<const double> values) {
      if (arrangement_.parts[row] != Part::none)
        visit(row, values, split_of(row), arrangement_.places[row]);
    });
  }

  void for_each_repeat(const auto& visit) {
    for (std::size_t i = 0; i < splits_.size(); ++i) {
      for (const Repeat& repeat : arrangement_.repeats.at(i)) visit(repeat, *splits_[i]);
    }
  }

  void allocate(Matrix Split::* matrix, std::size_t width) {
    require_memory(arrangement_.size() * width * element_size(precision_));
    for (Split* split : splits_) {
      split->*matrix = Matrix(precision_, split->rows, width);
      prefer_huge_pages((split->*matrix).bytes());
    }
  }

  Table& table_;
  const Arrangement& arrangement_;
  Precision precision_;
  Dataset& dataset_;
  std::array<Split*, 3> splits_;
  std::vector<std::pair<Split*, std::size_t>> unweighed_;
};

}  // namespace

void fill_targets(Table& table, const Arrangement& arrangement, const FittedSchema& fitted,
                  const DataSettings& settings, Precision precision, Dataset& dataset) {
  TargetFiller filler(table, arrangement, precision, dataset);
  table.has_classes() ? filler.fill_classes() : filler.fill_numbers(fitted.target_limits);
  filler.fill_weights(settings, fitted.outlier_rows);
}

}  // namespace nnrun
