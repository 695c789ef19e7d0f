#include "run/resident_model.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "base/float_environment.hpp"
#include "data/live_query.hpp"
#include "data/memory_table.hpp"
#include "io/readers/elements.hpp"
#include "run/serving.hpp"
#include "train/predictor.hpp"

namespace nnrun {

/// The rows of one matrix after another. All have one width, so a model's columns are found once.
class ResidentModel::MatrixRows : public RowReader {
 public:
  MatrixRows(const std::string& name, size_t width) {
    origin_ = {.file = name, .has_lines = false};
    for (size_t i = 1; i <= width; ++i) columns_.push_back({.name = "x" + std::to_string(i)});
  }

  /// False unless all its numbers are finite.
  bool take(const MemoryArray& matrix) {
    const Widen widen =
        widen_for({matrix.kind, matrix.element_size, std::endian::native == std::endian::big});
    values_.resize(matrix.shape[0] * columns_.size());
    const std::ptrdiff_t width = std::ssize(columns_);
    const std::ptrdiff_t run = std::cmp_equal(matrix.strides[1], matrix.element_size) ? width : 1;
    const char* row = matrix.first;
    for (auto out = values_.begin(); out != values_.end(); row += matrix.strides[0]) {
      for (std::ptrdiff_t column = 0; column < width; column += run, out += run)
        widen(row + column * matrix.strides[1], {out, out + run});
    }
    line_ = 0;
    return are_finite(values_);
  }

  bool next() override { return line_++ * columns_.size() < values_.size(); }
  size_t line() const override { return line_; }
  bool numbers(std::span<const size_t> columns, double* out) override {
    for (const size_t column : columns) *out++ = at(column);
    return true;
  }
  std::string_view text(size_t column) override {
    return text_ = fmt::format("{}", at(column) + 0.0);
  }
  std::vector<DataFile> finish() override { return {}; }

 private:
  double at(size_t column) const { return values_[(line_ - 1) * columns_.size() + column]; }

  std::vector<double> values_;
  size_t line_ = 0;
  std::string text_;
};

namespace {

/// Beyond a few rows, a program of the very size is worth its preparation.
bool suits_kept_programs(const Model& model, const Source& source, const PredictOptions& options) {
  constexpr size_t most_rows_asked = 256;
  const Schema& schema = model.ensembles.front().schema;
  return source.memory && source.memory->rows() <= most_rows_asked && !schema.sequences &&
         !schema.forecast && !schema.resampling && !options.one_step && !options.downcasts &&
         options.keep.empty() &&
         std::ranges::all_of(model.ensembles, takes_steps, &Ensemble::network);
}

}  // namespace

class ResidentModel::Kept {
 public:
  Kept(const Model& model, const PredictOptions& options, const Device& device, Observer& observer)
      : observer_(observer), predictor_(model, options, device, observer, Arrival::live) {}

  Prediction predict(const Source& source, const TableSettings& table) {
    if (queue_plain_rows(source))
      return predictor_.next([&](size_t reading) { return std::move(taken_[reading]); }, false);
    const QueryLoader load = query_loader(source, table);
    Remarks remarks(observer_);
    const auto take = [&](size_t reading) {
      const auto& [schema, how] = predictor_.readings()[reading];
      const QueryRows rows = load(schema, how);
      remarks.pass_on(rows.diagnostics);
      return rows.all();
    };
    return predictor_.next(take, false);
  }

 private:
  /// A short cut for a matrix of which there is nothing to say. It leaves any other to the reading
  /// of all rows at once, whose messages count the cases.
  bool queue_plain_rows(const Source& source) {
    const std::vector<MemoryArray>& arrays = source.memory->arrays;
    if (arrays.size() != 1 || arrays[0].shape.size() != 2 || !source.columns.empty()) return false;
    const size_t width = arrays[0].shape[1];
    if (arrays[0].shape[0] == 0 || width == 0) return false;
    if (!std::exchange(is_following_, false) || rows_->columns().size() != width)
      follow(source.memory->name, width);
    if (!rows_->take(arrays[0])) return false;
    while (rows_->next()) {
      for (LiveQuery& query : queries_) query.add_row();
    }
    taken_.clear();
    for (LiveQuery& query : queries_) taken_.push_back(query.take());  // It may warn too.
    return is_following_ = diagnostics_.notes.empty() && diagnostics_.warnings.empty();
  }

  void follow(const std::string& name, size_t width) {
    queries_.clear();
    rows_.emplace(name, width);
    diagnostics_ = {};
    for (const auto& [schema, how] : predictor_.readings())
      queries_.emplace_back(schema, how, diagnostics_).follow(*rows_, {}, DateOrder::automatic);
    Remarks(observer_).pass_on(std::exchange(diagnostics_, {}));
  }

  Observer& observer_;
  Predictor predictor_;
  std::optional<MatrixRows> rows_;
  Diagnostics diagnostics_;
  std::vector<LiveQuery> queries_;  ///< For each of the predictor's readings
  std::vector<Query> taken_;        ///< The rows that each of those gave
  bool is_following_ = false;       ///< Those follow `rows_`, and hold no row
};

ResidentModel::ResidentModel(const Model& model, Device device)
    : model_(model), device_(std::move(device)) {}

ResidentModel::~ResidentModel() = default;

void ResidentModel::predict(const Source& source, const TableSettings& table,
                            const PredictOptions& options, Observer& observer,
                            const std::function<void(Prediction)>& visit) {
  if (!suits_kept_programs(model_, source, options))
    return predict_sources(model_, {&source, 1}, table, options, device_, observer, visit);
  constexpr size_t most_kept = 4;
  const DefaultFloatEnvironment environment;
  const auto claim = device_.claim();
  asker_ = &observer;
  const std::pair key(options.interval, options.jacobian);
  if (!kept_.contains(key)) {
    if (kept_.size() == most_kept) kept_.clear();
    Observer& relay = *this;
    kept_.emplace(key, std::make_unique<Kept>(model_, options, device_, relay));
  }
  visit(kept_.at(key)->predict(source, table));
}

}  // namespace nnrun
