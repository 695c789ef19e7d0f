#include <utility>

#include "unit/job/scratch_test.hpp"

namespace nnrun {
namespace {

class JobTest : public ScratchTest {
 protected:
  static Job load(const std::string& text, const Strings& options = {}) {
    write("jobs/job.toml", text);
    return load_job("jobs/job.toml", overrides(options));
  }

  const std::string minimal = "[data]\ntrain = 'a.csv'\ntargets = ['y']\n";
};

TEST_F(JobTest, SettingsKnowTheirPlace) {
  Job job = load(minimal + "[train]\nepochs = 1e3\nmomentum = 0.5\n", {"train.patience=3"});
  EXPECT_EQ(*job.train.epochs, 1000);
  EXPECT_EQ(*job.train.schedule_epochs, 1000);
  EXPECT_EQ(job.train.epochs.where, "jobs/job.toml:5");
  EXPECT_EQ(job.train.patience.where, "--set train.patience");
  EXPECT_FALSE(job.train.learning_rate.given());
  EXPECT_EQ(*job.train.learning_rate, 1e-3);
  EXPECT_TRUE(refuses([&] { job.train.momentum.rule_out("adam has none"); },
                      "jobs/job.toml:6: train.momentum: adam has none"));
}

TEST_F(JobTest, MistakesNameLineAndCause) {
  const std::pair<const char*, const char*> cases[] = {
      {"[train]\nepohcs = 5",
       ":5: train.epohcs: unknown key; the nearest known key is train.epochs"},
      {"seed = 5",
       ":4: data.seed: unknown key; did you mean seed? It belongs above the first table"},
      {"[trian]\nepochs = 5", ":4: trian: unknown table; did you mean \"train\"?"},
      {"[train]\nepochs = -1", ":5: train.epochs: expected a whole number from 0 to"},
      {"[train]\nepochs = 2.5", "found 2.5"},
      {"[train]\nlearning_rate = nan", ":5: train.learning_rate: expected a number above 0"},
      {"[train]\nbatch = 'all'", ":5: train.batch: expected a number of rows"},
      {"[train]\nloss = mse", "text needs \"quotes\""},
      {"[model]\nhidden = [\n4,\n0]", ":7: model.hidden: expected a whole number"},
      {"[model]\ndropout = 1", ":5: model.dropout: expected a number from 0 to below 1"},
      {"[backend]\ndevices = [1, 1]", "device 1 is listed twice"},
      {"scale = 'minmx'", "did you mean \"minmax\"?"},
      {"scale = { inputs = { devide = 2 } }", ":4: data.scale.inputs.devide: unknown key"},
      {"test = 0.9", ":4: data.test: validation (0.15) and test (0.9) leave no rows"},
      {"test = { x = 'x.npy' }", "either a file, or both x and y"},
      {"test = \"data\\test.csv\"", "write it with / or in 'single quotes'"},
      {"targets = ['z']", "job.toml:4: "}};
  for (const auto& mistake : cases) {
    EXPECT_TRUE(refuses([&] { load(minimal + mistake.first); }, mistake.second));
  }
  std::string deep;
  for (int i = 0; i < 100'000; ++i) deep += "a.";
  EXPECT_TRUE(refuses([&] { load(deep + "b = 1"); }, ":1: a key is nested too deeply"));
  EXPECT_TRUE(refuses([] { load(""); }, "data.train is missing"));
  EXPECT_TRUE(refuses([] { load_job("none.toml"); }, "none.toml: No such file"));
  EXPECT_TRUE(refuses([&] { load(minimal, {"train.epoch=1"}); }, "--set train.epoch: unknown key"));
  EXPECT_TRUE(refuses([] { parse_override("seed"); }, "expected key=value"));
}

TEST_F(JobTest, OptionsBeatTheFileAndStartAtTheCurrentFolder) {
  const Job job = load(minimal + "scale = { targets = 'none' }\n",
                       {"data.test=run#2.csv", "data.inputs=a b,3", "model.hidden=[4, 5]",
                        "data.scale.inputs.divide=255", "data.targets=z", "data.delimiter=,"});
  EXPECT_EQ(job.data.train->at(0).file, "jobs/a.csv");
  EXPECT_EQ(job.data.test->sources.at(0).file, "run#2.csv");
  EXPECT_EQ(job.data.inputs->at(0).name, "a b");
  EXPECT_EQ(job.data.inputs->at(1).number, 3U);
  EXPECT_EQ(job.data.targets->at(0).name, "z");
  EXPECT_EQ(*job.model.hidden, (std::vector<std::int64_t>{4, 5}));
  EXPECT_EQ(job.data.scale->inputs.divisor, 255);
  EXPECT_EQ(job.data.scale->targets.kind, ScaleRule::Kind::none);
  EXPECT_EQ(*job.data.table.delimiter, ',');
}

TEST_F(JobTest, LoadsAsWindowsSavesIt) {
  const std::string latin1 =
      "[data]\r\ntrain = 'in\\a.csv'\r\ntargets = 'K\xFC"
      "che'\r\n";
  const std::string utf8 = "\xEF\xBB\xBF[data]\rtrain = 'in/a.csv'\rtargets = 'Küche'";
  for (const std::string& text : {latin1, utf8, utf16(latin1, false), utf16(latin1, true)}) {
    const Job job = load(text);
    EXPECT_EQ(job.data.train->at(0).file, "jobs/in/a.csv");
    EXPECT_EQ(job.data.targets->at(0).name, "Küche");
    EXPECT_EQ(job.data.targets.where, "jobs/job.toml:3");
  }
}

TEST_F(JobTest, WrittenJobReadsBackWithOrWithoutItsDefaults) {
  Job job = load(R"([data]
train = ["runs/*.csv", { file = "b.csv", columns = { "u \"1\"" = "v" } }]
test = { x = "/x.npy", y = "y.npy" }
targets = [2, "y"]
scale = { inputs = { divide = 0.1 } }
delimiter = "\t"
header = false
)",
                 {"seed=9223372036854775807"});
  job.train.momentum.rule_out("unused");
  std::string text = job_text(job, "runs/1");
  EXPECT_TRUE(contains(text, "\"../../jobs/runs/*.csv\""));
  EXPECT_TRUE(contains(text, "x = \"/x.npy\""));
  EXPECT_TRUE(contains(text, "\n# epochs = 100\n"));
  EXPECT_FALSE(contains(text, "momentum"));
  write("runs/1/job.toml", text);
  EXPECT_TRUE(changed_keys(job, load_job("runs/1/job.toml")).empty());

  for (std::size_t at = 0; (at = text.find("\n# ", at)) != text.npos;) text.erase(at + 1, 2);
  write("runs/1/job.toml", text);
  const Job spelled_out = load_job("runs/1/job.toml");
  EXPECT_TRUE(changed_keys(job, spelled_out).empty());
  ASSERT_EQ(defaults_used(spelled_out).size(), 1U);
  EXPECT_EQ(defaults_used(spelled_out)[0].key, "train.momentum");
}

TEST_F(JobTest, ChangesTellMovedFilesFromOtherSettings) {
  const auto changes = changed_keys(make_job(overrides({"data.train=a.csv", "seed=1"})),
                                    make_job(overrides({"data.train=b.csv", "data.test=0"})));
  ASSERT_EQ(changes.size(), 2U);
  EXPECT_EQ(changes[0].key, "data.train");
  EXPECT_TRUE(changes[0].only_paths);
  EXPECT_EQ(changes[1].before + " " + changes[1].after, "0.15 0");
  EXPECT_FALSE(changes[1].only_paths);
}

}  // namespace
}  // namespace nnrun
