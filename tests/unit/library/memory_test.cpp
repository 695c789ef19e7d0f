#include <fcntl.h>

#include <cfenv>
#include <future>
#include <latch>

#include "base/child_process.hpp"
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

TEST_F(InMemory, TheCallersRoundingModeChangesNoModelAndStays) {
  for (const std::string& keys : {adam + " train.learning_rate=0.003", lm}) {
    const std::string expected = fingerprint_of(table.job(keys));
    std::fesetround(FE_UPWARD);
    const std::string found = fingerprint_of(table.job(keys));
    EXPECT_EQ(std::fegetround(), FE_UPWARD);
    std::fesetround(FE_TONEAREST);
    EXPECT_EQ(found, expected);
  }
}

/// Lists the calls that it hears, and asks for a stop at one of them.
struct Listener : Observer {
  explicit Listener(std::string call) : stops_at(std::move(call)) {}

  void hear(const std::string& call) {
    calls += call + " ";
    if (call == stops_at) stop.request_stop();
  }
  void begin_training(std::span<const MemberState> /*states*/) override { hear("begin"); }
  void progress(const Progress& /*now*/) override { hear("epoch"); }
  bool wants_states() override { return calls.ends_with("epoch "); }
  void take_states(double /*seconds*/) override { hear("states"); }
  void begin_to_stop() override { hear("stop"); }

  std::string stops_at, calls;
  std::stop_source stop;
};

std::string end_of(const Job& job, Listener& listener, const std::optional<Destination>& out) try {
  train(job, out, {listener, listener.stop.get_token()});
  return "finished";
} catch (const Error& error) {
  return error.what();
}

TEST_F(InMemory, AStopIsNoticedBeforeAnyWork) {
  Listener before("");
  before.stop.request_stop();
  const Job unreadable = SampleTable::job_on({"data.train", "absent.csv"}, adam);
  EXPECT_EQ(end_of(unreadable, before, {}), "stopped before training");
  for (const char* devices : {"", " backend.devices=0,0"}) {
    Listener at_start("begin");
    EXPECT_EQ(end_of(table.job(adam + devices), at_start, {}), "stopped after epoch 0");
    EXPECT_EQ(at_start.calls, "begin stop ");
  }
}

TEST_F(InMemory, AnObserverHearsTheSameWithARunFolder) {
  std::string text = "a,b,kind,y\n";
  for (int row = 0; row < 50; ++row)
    text += fmt::format("{},{},{},{}\n", row % 7, row % 5, row % 3, row % 11);
  write("table.csv", text);
  const Job job = SampleTable::job_on({"data.train", "table.csv"}, adam);
  Listener alone("states"), recorded("states"), at_start("begin");
  end_of(job, alone, {});
  end_of(job, recorded, Destination{"run"});
  EXPECT_TRUE(contains(alone.calls, "epoch states "));
  EXPECT_TRUE(alone.calls.ends_with("stop "));
  EXPECT_EQ(recorded.calls, alone.calls);

  EXPECT_TRUE(contains(end_of(job, at_start, Destination{"early"}), "after epoch 0; go on"));
  Observer silent;
  EXPECT_EQ(resume("early", {}, {silent}).value().summary.fingerprint, fingerprint_of(job));
}

TEST(ChildProcess, LeavesNoPipeOpenForOtherPrograms) {
  const auto inheritable = [] {
    int count = 0;
    for (int file = 0; file < 256; ++file) count += fcntl(file, F_GETFD) == 0 ? 1 : 0;
    return count;
  };
  const int before = inheritable();
  ChildProcess child("/bin/cat", {}, true);
  EXPECT_EQ(inheritable(), before);
  child.requests() << "echo\n" << std::flush;
  std::string reply;
  child.replies() >> reply;
  EXPECT_EQ(reply, "echo");
}

TEST(ChildProcess, PassesAnEmptyArgument) {
  ChildProcess child("/bin/sh", {"-c", R"(echo "$#:$1:$2")", "sh", "", "last"});
  std::string reply;
  child.replies() >> reply;
  EXPECT_EQ(reply, "2::last");
}

}  // namespace
}  // namespace nnrun
