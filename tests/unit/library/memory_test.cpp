#include <future>
#include <latch>

#include "run/run.hpp"
#include "unit/config/scratch_test.hpp"
#include "unit/library/sample_table.hpp"

namespace nnrun {
namespace {

const std::string on_cpu = "backend.name=" PLUGIN_FOLDER "/nnrun-cpu.so model.hidden=8 ";
const std::string adam = on_cpu + "train.optimizer=adam train.epochs=30 train.patience=0";
const std::string lm = on_cpu + "train.optimizer=lm train.epochs=9 train.patience=0 seed=5";

/// Calls a function after the first epoch.
class AtFirstEpoch : public Observer {
 public:
  explicit AtFirstEpoch(std::function<void()> act = [] {}) : act_(std::move(act)) {}
  void progress(const Progress& now) override {
    if (now.epoch == 1) act_();
  }

 private:
  std::function<void()> act_;
};

std::string fingerprint_of(const Job& job, AtFirstEpoch observer = AtFirstEpoch(),
                           const std::stop_token& stop = {}) {
  return train(job, std::nullopt, {observer, stop}).value().summary.fingerprint;
}

class InMemory : public ScratchTest {
 protected:
  InMemory() { setenv("NNRUN_CACHE_DIR", "", 1); }

  SampleTable table;
};

TEST_F(InMemory, ATableGivesTheModelOfItsFile) {
  std::string text = "a,b,kind,run,y\n";
  for (size_t row = 0; row < table.y.size(); ++row) {
    text += fmt::format("{},{},{},{},{}\n", table.a[row], table.b[row], table.kind[row],
                        table.run[row], table.y[row]);
  }
  write("table.csv", text);
  for (const std::string& keys : {adam, lm, adam + " data.sequence=run model.cell=gru"}) {
    EXPECT_EQ(fingerprint_of(table.job(keys)),
              fingerprint_of(SampleTable::job_on({"data.train", "table.csv"}, keys)))
        << keys;
  }
}

TEST_F(InMemory, ColumnsOfDifferentLengthsAreRefused) {
  table.b.pop_back();
  EXPECT_TRUE(refuses([&] { fingerprint_of(table.job(adam)); }, "column \"b\" has 239 rows"));
}

TEST_F(InMemory, TwoTrainingsAtOnceGiveTheirLoneModels) {
  std::latch both_train(2);
  const auto start = [&](const std::string& keys) {
    return std::async(std::launch::async, [&, keys] {
      return fingerprint_of(table.job(keys), AtFirstEpoch([&] { both_train.arrive_and_wait(); }));
    });
  };
  auto first = start(adam), second = start(lm);
  EXPECT_EQ(first.get(), fingerprint_of(table.job(adam)));
  EXPECT_EQ(second.get(), fingerprint_of(table.job(lm)));
}

TEST_F(InMemory, StoppingOneTrainingLeavesTheOtherRunning) {
  std::stop_source stop;
  auto endless = std::async(std::launch::async, [&] {
    try {
      fingerprint_of(table.job(adam + " train.epochs=1000000000"), AtFirstEpoch(),
                     stop.get_token());
    } catch (const Error& error) {
      return error.exit_code();
    }
    return ExitCode::done;
  });
  const AtFirstEpoch stop_the_other([&] {
    stop.request_stop();
    endless.wait();
  });
  EXPECT_EQ(fingerprint_of(table.job(lm), stop_the_other), fingerprint_of(table.job(lm)));
  EXPECT_EQ(endless.get(), ExitCode::stopped);
}

}  // namespace
}  // namespace nnrun
