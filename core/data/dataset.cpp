#include "data/dataset.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <future>
#include <map>

#include "base/error.hpp"
#include "base/memory.hpp"
#include "data/arrangement.hpp"
#include "data/collect.hpp"
#include "data/encoder.hpp"
#include "data/fit.hpp"
#include "data/huge_pages.hpp"
#include "data/input_splits.hpp"
#include "data/windows.hpp"

namespace nnrun {
namespace {

/// Moves the raw targets and weights into the splits.
class SplitFiller {
 public:
  SplitFiller(RawData& data, const Arrangement& arrangement, Precision precision, Dataset& dataset)
      : data_(data),
        parts_(arrangement.parts),
        places_(arrangement.places),
        precision_(precision),
        dataset_(dataset),
        splits_{&dataset.train, &dataset.validation, &dataset.test} {
    if (dataset.schema.task == Task::classification) {
      for (Split* split : splits_) split->classes.assign(split->rows, -1);
      return;
    }
    const std::size_t width = dataset_.schema.targets.size();
    require_memory(parts_.size() * width * sizeof(double));
    for (Split* split : splits_) {
      reserve_huge_pages(split->measured, split->rows * width);
      split->measured.resize(split->rows * width);
    }
    allocate(&Split::targets, width);
  }

  void fill_targets() {
    const std::size_t width = dataset_.schema.targets.size();
    TargetEncoder encoder(dataset_.schema, data_.places);
    drain(data_.targets, [&](std::size_t row, std::span<const double> values, Split& split) {
      encoder.encode(row, values, split.targets, places_[row]);
      for (std::size_t cell = places_[row] * width; const double value : values) {
        split.measured[cell++] = value;
        if (std::isnan(value)) ++split.missing_targets;
      }
    });
  }

  void fill_classes() {
    const std::vector<std::string>& words = data_.targets.words(0);
    const auto classes = ranks_among(words, dataset_.schema.labels);
    drain(data_.targets, [&](std::size_t row, std::span<const double> label, Split& split) {
      if (!data_.has_target[row]) {
        ++split.missing_targets;
        return;
      }
      const auto word = static_cast<std::size_t>(label[0]);
      if (!classes[word]) {
        throw InputError(
            "{}: no training row has the class {}, so the network has no output for it",
            data_.places(row), in_quotes(words[word]));
      }
      split.classes[places_[row]] = static_cast<std::int32_t>(*classes[word]);
    });
  }

  void fill_weights(const SettingBase& setting) {
    allocate(&Split::weights, 1);
    std::array<bool, 3> has_weight{};
    for (std::size_t row = 0; row < parts_.size(); ++row) {
      if (parts_[row] == Part::none) continue;
      const double weight = data_.has_target[row] ? data_.weights[row] : 0;
      if (weight > largest_in(precision_))
        refuse_too_large(data_.places(row), data_.roles.weight[0].name, weight);
      Matrix& weights = split_of(parts_[row]).weights;
      const std::size_t index = places_[row];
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

  void drain(RawColumns& columns, const auto& visit) {
    columns.store().drain([&](std::size_t row, std::span<const double> values) {
      if (parts_[row] != Part::none) visit(row, values, split_of(parts_[row]));
    });
  }

  void allocate(Matrix Split::* matrix, std::size_t width) {
    require_memory(parts_.size() * width * element_size(precision_));
    for (Split* split : splits_) {
      split->*matrix = Matrix(precision_, split->rows, width);
      prefer_huge_pages((split->*matrix).bytes());
    }
  }

  RawData& data_;
  std::span<const Part> parts_;
  std::span<const std::uint32_t> places_;
  Precision precision_;
  Dataset& dataset_;
  std::array<Split*, 3> splits_;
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
  if (!settings.train->back().x_variable.empty()) return;
  for (const DataFile& file : dataset.files) {
    const auto [first, is_new] = seen.emplace(file.sha256, &file);
    if (is_new) continue;
    dataset.remarks.warnings.push_back(
        fmt::format("{} in {} has the same content as {} in {}", file.path.string(), file.key,
                    first->second->path.string(), first->second->key));
  }
}

/// Each group's columns are neighbours, and the groups come in order.
std::vector<ColumnRange> ranges_of(const NamedColumns& columns, std::size_t groups,
                                   const auto& width_of) {
  std::vector<ColumnRange> ranges(groups);
  for (std::size_t i = 0; i < columns.size(); ++i) ranges[columns[i].group].width += width_of(i);
  for (std::size_t i = 1; i < groups; ++i)
    ranges[i].first = ranges[i - 1].first + ranges[i - 1].width;
  return ranges;
}

void locate_custom_columns(const Job& job, const Roles& roles, Dataset& dataset) {
  const Schema& schema = dataset.schema;
  dataset.input_ranges = ranges_of(roles.inputs, job.inputs.size(),
                                   [&](std::size_t i) { return schema.inputs[i].width(); });
  dataset.output_ranges = ranges_of(roles.targets, job.layers.size(), [&](std::size_t) {
    return schema.output_width() / schema.targets.size();
  });
}

/// As the training arrays were read. After tables, a third axis can only mean steps.
ArrayLayout query_layout(const Job& job) {
  const Source& first = job.data.train->front();
  return first.x.empty() && job.is_sequential() ? ArrayLayout::sequences : first.layout;
}

}  // namespace

Dataset load_dataset(Job& job, const TargetRanges& target_ranges,
                     const std::function<void(const Dataset&)>& before_rounding) {
  Dataset dataset;
  RawData data = collect_rows(job, dataset.remarks);
  const Arrangement arrangement = arrange_rows(data, job, dataset.remarks);
  data.steps = {};  // Their memory is better used for the splits.
  dataset.schema = fit_schema(data, arrangement.parts, job.data, target_ranges, dataset.remarks);
  dataset.schema.sequences = arrangement.rule;
  dataset.schema.array_layout = query_layout(job);
  dataset.files = std::move(data.files);
  job.data.task.choose(dataset.schema.task);
  warn_of_shared_files(dataset, job.data);
  if (job.is_custom()) locate_custom_columns(job, data.roles, dataset);
  for (std::size_t i = 0; Split * split : {&dataset.train, &dataset.validation, &dataset.test}) {
    split->rows = arrangement.sizes[i];
    split->sequences = arrangement.sequences[i++];
  }
  if (before_rounding) before_rounding(dataset);

  SplitFiller filler(data, arrangement, *job.precision, dataset);
  std::future<void> targets = std::async([&] {
    dataset.schema.task == Task::classification ? filler.fill_classes() : filler.fill_targets();
  });
  fill_inputs(data, arrangement, *job.precision, dataset);
  targets.get();
  if (!data.weights.empty()) filler.fill_weights(job.data.sample_weight);
  if (job.is_sequential()) {
    if (dataset.test.rows == 0) job.data.score_from.rule_out("there are no test rows to score");
    require_scored_steps(dataset, job);
    dataset.windows = cut_into_windows(dataset.train.sequences, job, dataset.remarks);
  }
  return dataset;
}

}  // namespace nnrun
