#include "bench/workloads.hpp"

#include <fcntl.h>

#include <functional>
#include <numeric>
#include <sstream>

#include "io/files.hpp"
#include "io/readers/sources.hpp"
#include "run/devices/noise.hpp"

namespace nnrun::bench {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view common_keys =
    "data.validation=0 data.test=0 train.optimizer=adam train.epochs=1000 ";

void write_npy(const fs::path& path, std::span<const int64_t> shape,
               std::span<const float> values) {
  constexpr size_t header_size = 118;  // The numbers then start at byte 128.
  std::string sizes;
  for (const int64_t size : shape) sizes += fmt::format("{},", size);
  const std::string header =
      fmt::format("{{'descr': '<f4', 'fortran_order': False, 'shape': ({})}}", sizes);
  const OpenFile file(path, O_WRONLY | O_CREAT | O_TRUNC);
  file.write(
      fmt::format("\x93NUMPY\x01{:c}{:c}{:c}{:{}}\n", 0, header_size, 0, header, header_size - 1));
  file.write({reinterpret_cast<const char*>(values.data()), values.size_bytes()});
}

/// Noise, which for numbers lies around a curve over the first input.
std::vector<float> targets_for(const Workload& workload, std::span<const float> inputs) {
  const int64_t width = workload.inputs.back();
  std::vector<float> targets = noise(std::ssize(inputs) / width, 1);
  for (int64_t row = 0; float& target : targets) {
    const float x = inputs[width * row++];
    target = workload.classes == 0
                 ? x * (4 * x * x - 3) + target / 8
                 : static_cast<float>(static_cast<int64_t>((target + 1) * 1e6F) % workload.classes);
  }
  return targets;
}

}  // namespace

std::span<const Workload> all_workloads() {
  static const Workload all[] = {
      {"small", "1-32-32-32-1, tanh, batch 256", {20'000, 1}, 0, "model.hidden=32,32,32"},
      {"ensemble",
       "128 of small at once",
       {20'000, 1},
       0,
       "model.hidden=32,32,32 ensemble.members=128"},
      {"fashion",
       "784-256-128-10, ReLU, batch 128",
       {30'720, 784},
       10,
       "model.hidden=256,128 model.activation=relu train.loss=cross_entropy train.batch=128"},
      {"wide",
       "784-2048-2048-10, ReLU, batch 4,096",
       {16'384, 784},
       10,
       "model.hidden=2048,2048 model.activation=relu train.loss=cross_entropy train.batch=4096"},
      {"narx",
       "32 tanh units in a closed loop, 200 sequences of 7,000 steps",
       {200, 7000, 7},
       0,
       "model.hidden=32 model.delays=0:1 model.feedback=1:2 train.batch=200"},
      {"gru",
       "a GRU of 32, 200 sequences of 7,000 steps",
       {200, 7000, 7},
       0,
       "model.hidden=32 model.cell=gru train.batch=200"},
      {"lm",
       "Levenberg-Marquardt on small's network and 20,000 rows, in f64",
       {20'000, 1},
       0,
       "model.hidden=32,32,32 train.optimizer=lm train.epochs=30"}};
  return all;
}

RunPlan load_workload(const Workload& workload, std::span<const Override> overrides) {
  const TemporaryFolder folder("nnrun-bench");
  std::vector<int64_t> shape = workload.inputs;
  const std::vector<float> inputs =
      noise(std::accumulate(shape.begin(), shape.end(), int64_t{1}, std::multiplies()), 0);
  write_npy(folder.path() / "x.npy", shape, inputs);
  shape.back() = 1;
  write_npy(folder.path() / "y.npy", shape, targets_for(workload, inputs));
  OpenFile(folder.path() / "job.toml", O_WRONLY | O_CREAT)
      .write(fmt::format("data.train = {{ x = 'x.npy', y = 'y.npy', layout = '{}' }}\n",
                         shape.size() == 2 ? "rows" : "sequences"));

  std::vector<Override> all;
  std::istringstream keys(std::string(common_keys) + std::string(workload.keys));
  for (std::string key; keys >> key;) all.push_back(parse_override(key));
  all.insert(all.end(), overrides.begin(), overrides.end());
  return plan_run(load_job(folder.path() / "job.toml", all), read_sources);
}

}  // namespace nnrun::bench
