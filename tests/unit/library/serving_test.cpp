#include "run/serving.hpp"
#include "run/evaluation.hpp"
#include "run/run.hpp"
#include "unit/config/scratch_test.hpp"
#include "unit/library/sample_table.hpp"

namespace nnrun {
namespace {

/// A model that was trained in memory, and is asked about its own table.
class Serving : public ScratchTest {
 protected:
  void train_with(const std::string& keys) {
    setenv("NNRUN_CACHE_DIR", "", 1);
    job = table.job("backend.name=" PLUGIN_FOLDER
                    "/nnrun-cpu.so model.hidden=4 train.epochs=2 data.validation=0 data.test=0 " +
                    keys);
    run = train(job, std::nullopt, {silent}).value();
    device = open_device_for(run.model, job.backend, false, silent);
  }

  /// -1 for a row without one.
  static void append(const Prediction& piece, std::vector<double>& all) {
    for (const size_t row : piece.query.output_rows)
      all.push_back(piece.query.is_predicted[row] ? piece.predictions[0].prediction(row, 0) : -1);
  }

  std::vector<double> whole(const PredictOptions& options) {
    std::vector<double> all;
    predict_sources(run.model, *job.data.train, job.data.table, options, *device, silent,
                    [&](const Prediction& piece) { append(piece, all); });
    return all;
  }

  SampleTable table;
  Observer silent;
  Job job;
  FinishedRun run;
  std::optional<Device> device;
};

TEST_F(Serving, ATableInMemoryIsScoredAsItsRunWas) {
  train_with("ensemble.members=2");
  const Assessment found = evaluate(run.model, *job.data.train, job.data, false, *device, silent);
  EXPECT_EQ(found.metrics.overall, run.summary.metrics.front().overall);
}

TEST_F(Serving, StepsGoOnFromAHistory) {
  constexpr size_t history = 5;
  train_with("model.delays=-2:1 model.feedback=1:2");
  const SampleTable first(history);
  for (const bool is_measured : {false, true}) {
    Stream stream(run.model, {.one_step = is_measured}, *device, silent);
    add_rows(stream, first.job("").data.train->front(), job.data.table, silent);
    std::vector<double> all;
    for (size_t row = history; row < table.y.size(); ++row) {
      const double inputs[] = {table.a[row], table.b[row], table.kind[row] == "low" ? 1.0 : 0.0};
      stream.add_step(inputs, {&table.y[row], is_measured ? size_t{1} : 0});
      append(stream.take(), all);
      ASSERT_EQ(all.size(), row - 1);
    }
    append(stream.flush(), all);
    EXPECT_EQ(all, whole({.one_step = is_measured}));
    EXPECT_THROW(stream.add_step(table.a), InputError);
  }
}

}  // namespace
}  // namespace nnrun
