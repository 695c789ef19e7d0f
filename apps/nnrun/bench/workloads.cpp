#include "bench/workloads.hpp"

#include <sstream>

#include <cmath>
#include "data/memory_table.hpp"
#include "io/readers/sources.hpp"
#include "run/devices/noise.hpp"

namespace nnrun::bench {
namespace {

constexpr std::string_view common_keys =
    "data.targets=y data.validation=0 data.test=0 train.optimizer=adam train.epochs=1000 ";

/// Random inputs, a target, and the number of each row's sequence. The target is noise, which for
/// numbers lies around a curve over the first input.
std::vector<std::vector<double>> columns_of(const Workload& workload) {
  const int64_t rows = workload.rows, width = workload.inputs;
  const std::vector<float> inputs = noise(rows * width, 0), errors = noise(rows, 1);
  std::vector columns(width + (workload.steps > 0 ? 2 : 1), std::vector<double>(rows));
  for (int64_t row = 0; row < rows; ++row) {
    for (int64_t input = 0; input < width; ++input)
      columns[input][row] = inputs[row * width + input];
    const double x = columns[0][row], error = errors[row];
    columns[width][row] = workload.classes == 0 ? x * (4 * x * x - 3) + error / 8
                                                : std::floor((error + 1) / 2 * workload.classes);
    if (workload.steps > 0)
      columns.back()[row] = std::floor(static_cast<double>(row) / workload.steps);
  }
  return columns;
}

}  // namespace

std::span<const Workload> all_workloads() {
  static const Workload all[] = {
      {"small", "1-32-32-32-1, tanh, batch 256", 20'000, 1, "model.hidden=32,32,32"},
      {"ensemble", "128 of small at once", 20'000, 1, "model.hidden=32,32,32 ensemble.members=128"},
      {"fashion", "784-256-128-10, ReLU, batch 128", 30'720, 784,
       "model.hidden=256,128 model.activation=relu train.loss=cross_entropy train.batch=128", 10},
      {"wide", "784-2048-2048-10, ReLU, batch 4,096", 16'384, 784,
       "model.hidden=2048,2048 model.activation=relu train.loss=cross_entropy train.batch=4096",
       10},
      {"narx", "32 tanh units in a closed loop, 200 sequences of 7,000 steps", 1'400'000, 7,
       "model.hidden=32 model.delays=0:1 model.feedback=1:2 train.batch=200 train.clip_norm=0", 0,
       7000},
      {"gru", "a GRU of 32, 200 sequences of 7,000 steps", 1'400'000, 7,
       "model.hidden=32 model.cell=gru train.batch=200 train.clip_norm=0", 0, 7000},
      {"lm", "Levenberg-Marquardt on small's network and 20,000 rows, in f64", 20'000, 1,
       "model.hidden=32,32,32 train.optimizer=lm train.epochs=30"}};
  return all;
}

RunPlan load_workload(const Workload& workload, std::span<const Override> overrides) {
  const std::vector<std::vector<double>> columns = columns_of(workload);
  const auto table = std::make_shared<MemoryTable>();
  for (int64_t index = 0; const std::vector<double>& cells : columns) {
    table->columns.push_back(
        {index == workload.inputs ? "y" : fmt::format("x{}", index + 1), cells});
    ++index;
  }
  std::vector<Override> all{{.key = "data.train", .where = "bench", .memory = table}};
  if (workload.steps > 0) all.push_back({"data.sequence", table->columns.back().name, "bench"});
  std::istringstream keys(std::string(common_keys) + std::string(workload.keys));
  for (std::string key; keys >> key;) all.push_back(parse_override(key));
  all.insert(all.end(), overrides.begin(), overrides.end());
  return plan_run(make_job(all), read_sources);
}

}  // namespace nnrun::bench
