#include "data/dataset.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <map>

#include "base/error.hpp"
#include "data/collect.hpp"
#include "data/encoder.hpp"
#include "data/fit.hpp"
#include "data/partition.hpp"

namespace nnrun {
namespace {

/// Moves the raw rows into the splits, a kind of column at a time.
class SplitFiller {
 public:
  SplitFiller(RawData& data, std::span<const Part> parts, Precision precision, Dataset& dataset)
      : data_(data),
        parts_(parts),
        precision_(precision),
        dataset_(dataset),
        splits_{&dataset.train, &dataset.validation, &dataset.test} {
    for (const Part part : parts) ++split_of(part).rows;
  }

  void fill_inputs() {
    allocate(&Split::inputs, dataset_.schema.input_width());
    InputEncoder encoder(dataset_.schema, data_.inputs, data_.places);
    data_.inputs.store().drain([&](std::size_t row, std::span<const double> values) {
      encoder.encode(row, values, split_of(parts_[row]).inputs, next_in_split(row));
    });
    encoder.warn_of_unknown_categories(dataset_.remarks);
  }

  void fill_targets() {
    const std::vector<TargetColumn>& columns = dataset_.schema.targets;
    allocate(&Split::targets, columns.size());
    for (Split* split : splits_) split->measured.reserve(split->rows * columns.size());
    std::vector<double> scaled(columns.size());
    data_.targets.store().drain([&](std::size_t row, std::span<const double> values) {
      Split& split = split_of(parts_[row]);
      for (std::size_t i = 0; i < values.size(); ++i) {
        scaled[i] = columns[i].scaling.apply(values[i]);
        if (std::abs(scaled[i]) > largest_in(precision_))
          refuse_too_large(data_.places(row), columns[i].name, values[i]);
        split.missing_targets += std::isnan(values[i]);
        split.measured.push_back(values[i]);
      }
      split.targets.set_row(next_in_split(row), scaled);
    });
  }

  void fill_classes() {
    const std::vector<std::string>& words = data_.targets.words(0);
    const auto classes = ranks_among(words, dataset_.schema.labels);
    data_.targets.store().drain([&](std::size_t row, std::span<const double> label) {
      const auto word = static_cast<std::size_t>(label[0]);
      if (!classes[word]) {
        throw InputError(
            "{}: no training row has the class {}, so the network has no output for it",
            data_.places(row), in_quotes(words[word]));
      }
      split_of(parts_[row]).classes.push_back(static_cast<std::int32_t>(*classes[word]));
    });
  }

  void fill_weights(const SettingBase& setting) {
    allocate(&Split::weights, 1);
    std::array<bool, 3> has_weight{};
    for (std::size_t row = 0; row < parts_.size(); ++row) {
      const double& weight = data_.weights[row];
      if (weight > largest_in(precision_))
        refuse_too_large(data_.places(row), data_.roles.weight[0].name, weight);
      Matrix& weights = split_of(parts_[row]).weights;
      const std::size_t index = next_in_split(row);
      weights.set_row(index, {&weight, 1});
      has_weight[static_cast<std::size_t>(parts_[row])] |= weights.at(index, 0) > 0;
    }
    constexpr const char* names[] = {"training", "validation", "test"};
    for (std::size_t i = 0; i < splits_.size(); ++i) {
      if (splits_[i]->rows > 0 && !has_weight[i])
        setting.refuse(fmt::format("every {} row has the weight 0", names[i]));
    }
  }

 private:
  Split& split_of(Part part) { return *splits_[static_cast<std::size_t>(part)]; }
  std::size_t next_in_split(std::size_t row) {
    return filled_[static_cast<std::size_t>(parts_[row])]++;
  }

  void allocate(Matrix Split::* matrix, std::size_t width) {
    require_memory(parts_.size() * width * element_size(precision_));
    for (Split* split : splits_) split->*matrix = Matrix(precision_, split->rows, width);
    filled_ = {};
  }

  RawData& data_;
  std::span<const Part> parts_;
  Precision precision_;
  Dataset& dataset_;
  std::array<Split*, 3> splits_;
  std::array<std::size_t, 3> filled_{};
};

void warn_of_shared_files(Dataset& dataset, const DataSettings& settings) {
  std::map<std::string, const DataFile*> seen;
  // With other columns or other arrays beside it, one file can rightly serve twice.
  const auto may_share = [](const Holdout& holdout) {
    return std::ranges::any_of(holdout.sources, [](const Source& source) {
      return !source.columns.empty() || !source.x.empty();
    });
  };
  if (may_share(*settings.validation) || may_share(*settings.test)) return;
  for (const DataFile& file : dataset.files) {
    const auto [first, is_new] = seen.emplace(file.sha256, &file);
    if (is_new) continue;
    dataset.remarks.warnings.push_back(
        fmt::format("{} in {} has the same content as {} in {}", file.path.string(), file.key,
                    first->second->path.string(), first->second->key));
  }
}

}  // namespace

Dataset load_dataset(Job& job, const TargetRanges& target_ranges) {
  Dataset dataset;
  RawData data = collect_rows(job, dataset.remarks);
  const std::vector<Part> parts = partition_rows(data, job.data, dataset.remarks);
  dataset.schema =
      fit_schema(data, parts, job.data, target_ranges.empty() ? std::nullopt : target_ranges[0],
                 dataset.remarks);
  dataset.files = std::move(data.files);
  job.data.task.choose(dataset.schema.task);
  warn_of_shared_files(dataset, job.data);

  SplitFiller filler(data, parts, *job.precision, dataset);
  filler.fill_inputs();
  dataset.schema.task == Task::classification ? filler.fill_classes() : filler.fill_targets();
  if (!data.weights.empty()) filler.fill_weights(job.data.sample_weight);
  return dataset;
}

}  // namespace nnrun
