// Whole training runs, on the path that nnrun takes, against stored digests.
#include "conformance/training_cases.hpp"

#include <algorithm>
#include <map>
#include <sstream>

#include "base/sha256.hpp"
#include "config/run_plan.hpp"
#include "conformance/suite.hpp"
#include "data/memory_table.hpp"
#include "io/readers/sources.hpp"
#include "train/epoch_loop.hpp"

namespace nnrun::conformance {
namespace {

struct TrainingJob {
  const char* name;
  Type type;
  Level level;
  int rows;
  /// As `--set` takes them, with blanks between.
  const char* keys;

  std::string case_name() const { return fmt::format("training/{}/{}", name_of(type), name); }
};

constexpr std::array jobs{
    TrainingJob{"brief", Type::f32, Level::quick, 24,
                "data.targets=y data.validation=0 model.hidden=5 train.batch=16 train.epochs=2"},
    TrainingJob{"adam", Type::f32, Level::standard, 400,
                "data.targets=y model.hidden=32,32 train.batch=33 train.epochs=80"},
    TrainingJob{"classes", Type::f32, Level::standard, 500,
                "data.targets=label model.hidden=150,70 model.activation=relu model.dropout=0.2 "
                "train.optimizer=adamw train.clip_norm=0.5 train.batch=200 train.epochs=4"},
    TrainingJob{"round-widths", Type::f32, Level::standard, 300,
                "data.targets=y model.hidden=64,64,20,64 train.optimizer=adam train.batch=165 "
                "train.epochs=3"},
    TrainingJob{"round-widths", Type::f64, Level::standard, 300,
                "data.targets=y model.hidden=16,32,24,32 train.optimizer=adam train.batch=176 "
                "train.epochs=2"},
    TrainingJob{"rectifiers", Type::f32, Level::standard, 300,
                "data.targets=label model.hidden=250,200 model.activation=relu "
                "train.optimizer=adam train.batch=200 train.epochs=2"},
    TrainingJob{"sgd", Type::f64, Level::standard, 200,
                "data.targets=y model.hidden=7,33 model.activation=gelu train.optimizer=sgd "
                "train.loss=huber train.schedule=cosine train.batch=7 train.epochs=12"},
    TrainingJob{"gru", Type::f32, Level::standard, 600,
                "data.targets=y model.hidden=33 model.cell=gru model.warmup=3 train.window=50 "
                "train.batch=7 train.epochs=5"},
    TrainingJob{"narx", Type::f64, Level::standard, 300,
                "data.targets=y model.hidden=7 model.delays=0:2 model.feedback=1:2 "
                "train.optimizer=adam train.epochs=20"},
    TrainingJob{"lm", Type::f64, Level::standard, 300,
                "data.targets=y model.hidden=9,5 train.optimizer=lm train.epochs=6"},
    TrainingJob{"lbfgs", Type::f32, Level::standard, 300,
                "data.targets=label model.hidden=12 train.optimizer=lbfgs train.epochs=12"},
    TrainingJob{"ensemble", Type::f32, Level::standard, 200,
                "data.targets=y model.hidden=17,9 model.dropout=0.1 ensemble.members=3 "
                "train.optimizer=adam train.batch=64 train.epochs=6"},
    TrainingJob{
        "convolution", Type::f32, Level::standard, 200,
        "data.targets=y model.delays=0:19 model.hidden=9 model.activation=relu model.norm=layer "
        "model.conv=[{size=18,kernel=5,pool=2},{size=32,kernel=3,stride=2}] "
        "train.optimizer=adam train.batch=50 train.epochs=2"},
    TrainingJob{"thousands", Type::f32, Level::thorough, 2000,
                "data.targets=y model.hidden=32,32,32 train.batch=64 train.epochs=200"},
};

RunPlan plan_of(const TrainingJob& job) {
  // Whole numbers only, so that nothing can round otherwise elsewhere.
  std::array<std::vector<double>, 4> numbers;
  std::vector<std::string> labels;
  Rng rng("table");
  for (int row = 0; row < job.rows; ++row) {
    const std::array x{rng.between(-99, 99), rng.between(-99, 99), rng.between(0, 999)};
    const int64_t y = x[0] * x[1] + 3 * x[2] + rng.between(-50, 50);
    for (size_t column = 0; const int64_t value : {x[0], x[1], x[2], y})
      numbers.at(column++).push_back(static_cast<double>(value));
    labels.emplace_back(y < 0 ? "low" : (y < 3000 ? "middle" : "high"));
  }
  const auto table = std::make_shared<const MemoryTable>(MemoryTable{{{"a", numbers[0]},
                                                                      {"b", numbers[1]},
                                                                      {"c", numbers[2]},
                                                                      {"y", numbers[3]},
                                                                      {"label", labels}}});
  std::vector<Override> keys{{.key = "data.train", .memory = table},
                             {"data.inputs", "a,b,c"},
                             {"data.split", "time"},
                             {"data.scale", "standard"},
                             {"precision", name_of(job.type)},
                             {"train.patience", "0"}};
  // The digests must outlast a change of the default rate.
  if (std::string_view(job.keys).find("train.optimizer=l") == std::string_view::npos)
    keys.push_back({"train.learning_rate", "1e-3"});
  std::istringstream words(job.keys);
  for (std::string word; words >> word;) keys.push_back(parse_override(word));
  return plan_run(make_job(keys), read_sources);
}

/// For each epoch, a digest of each member's losses and of its weights after it.
using Trace = std::vector<std::string>;

Trace trace_of(const RunPlan& run_plan, const Device& device) {
  EpochLoop loop(run_plan, device);
  Trace trace;
  while (loop.run_epoch()) {
    loop.park();
    Sha256 epoch;
    for (const MemberState& member : loop.states()) {
      if (member.arrays.empty()) continue;
      const EpochRecord& record = member.history.records().back();
      epoch
          .add(fmt::format("{} {} {}", record.train_loss, record.validation_loss.value_or(0),
                           record.digest))
          .add(std::as_bytes(std::span(member.arrays.at(array::weights).values)));
    }
    trace.push_back(epoch.finish());
  }
  return trace;
}

std::string digest_of(const Trace& trace) {
  Sha256 all;
  for (const std::string& epoch : trace) all.add(epoch);
  return all.finish().substr(0, 32);
}

Result check_training(const TrainingJob& job, const Bench& bench) {
  std::map<std::string, std::string> stored{
#include "conformance/training_digests.inc"
  };
  const RunPlan plan = plan_of(job);
  const Trace trace = trace_of(plan, bench.device);
  if (digest_of(trace) == stored[job.case_name()]) return {Verdict::passed};
  const std::string detail = fmt::format("stored  {}\ngot     {}\njob     {}\n",
                                         stored[job.case_name()], digest_of(trace), job.keys);
  const Trace right = trace_of(plan, bench.reference);
  if (trace == right) {
    return {Verdict::failed,
            "the plugin agrees with reference, but not with the stored digest: the host's part of "
            "training has changed",
            detail + "If that is meant, build the target update_digests.\n"};
  }
  const int64_t epoch = std::ranges::mismatch(trace, right).in1 - trace.begin();
  const int64_t steps = plan.plans.front().steps;
  return {Verdict::failed,
          fmt::format("training first differs from reference in epoch {}, steps {} to {}",
                      epoch + 1, epoch * steps + 1, (epoch + 1) * steps),
          detail};
}

}  // namespace

void add_training_cases(Suite& suite) {
  for (const TrainingJob& job : jobs) {
    if (!suite.reaches(job.level)) continue;
    suite.add_check(job.case_name(), job.type,
                    [job](const Bench& bench) { return check_training(job, bench); });
  }
}

std::string training_digests(const Device& device) {
  std::string text =
      "// Written by `nnconform reference --digests`, which the target update_digests runs.\n";
  for (const TrainingJob& job : jobs) {
    text += fmt::format("{{\"{}\", \"{}\"}},\n", job.case_name(),
                        digest_of(trace_of(plan_of(job), device)));
  }
  return text;
}

}  // namespace nnrun::conformance
