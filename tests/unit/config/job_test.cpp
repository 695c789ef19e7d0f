#include <utility>

#include "config/keys.hpp"
#include "unit/config/scratch_test.hpp"

namespace nnrun {
namespace {

class JobTest : public ScratchTest {
 protected:
  static Job load(const std::string& text, const Strings& options = {}) {
    write("jobs/job.toml", text);
    return load_job("jobs/job.toml", overrides(options));
  }

  static Strings values_of(const Job& job) {
    Strings lines;
    for (Job copy = job; const JobKey& key : keys_of(copy, [](const auto&) { return ""; }))
      lines.push_back(key.name + "=" + key.write());
    return lines;
  }

  const std::string custom = R"([data]
train = "a.csv"
[layers.out]
size = 1
from = { p = "0:2", Hidden = [0], out = 1 }
targets = "y"
[layers.Hidden]
size = 3
bias = false
from = { p = [1, -1] }
[inputs]
p = ["a", 2]
)";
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
      {"[train]\nmax_fail = 6", ":5: train.max_fail: unknown key; did you mean train.patience?"},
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
      {"[backend]\ndevices = []", "the list names no device"},
      {"scale = 'minmx'", "did you mean \"minmax\"?"},
      {"scale = { inputs = { devide = 2 } }", ":4: data.scale.inputs.devide: unknown key"},
      {"test = 0.9", ":4: data.test: validation (0.15) and test (0.9) leave no rows"},
      {"test = { x = 'x.npy' }", "a file, or both x and y"},
      {"test = \"data\\test.csv\"", "write it with / or in 'single quotes'"},
      {"targets = ['z']", "job.toml:4: "}};
  for (const auto& mistake : cases) {
    EXPECT_TRUE(refuses([&] { load(minimal + mistake.first); }, mistake.second));
  }
  std::string deep;
  for (int i = 0; i < 100'000; ++i) deep += "a.";
  EXPECT_TRUE(refuses([&] { load(deep + "b = 1"); }, ":1: a key is nested too deeply"));
  EXPECT_TRUE(refuses([] { load(std::string((4 << 20) + 1, ' ')); }, "the limit is 4 MiB"));
  EXPECT_TRUE(refuses([] { load(""); }, "data.train is missing"));
  EXPECT_TRUE(refuses([] { load_job("none.toml"); }, "none.toml: No such file"));
  EXPECT_TRUE(refuses([&] { load(minimal, {"train.epoch=1"}); }, "--set train.epoch: unknown key"));
  EXPECT_TRUE(refuses([] { parse_override("seed"); }, "expected key=value"));
}

TEST_F(JobTest, OnlyTheDotsOfKeysCountAsNesting) {
  const std::string dots(100, '.');
  EXPECT_EQ(load(minimal + "inputs = '" + dots + "'  # " + dots).data.inputs->at(0).name, dots);
  std::string key;
  for (int part = 0; part < 100'000; ++part) key += "'='.";
  EXPECT_TRUE(refuses([&] { load(minimal + key + "a = 1"); }, ":4: a key is nested too deeply"));
  EXPECT_TRUE(refuses([&] { load(minimal, {"data.inputs=\xFF"}); }, "the value is not UTF-8"));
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
  EXPECT_EQ(values_of(load_job("runs/1/job.toml")), values_of(job));

  for (std::size_t at = 0; (at = text.find("\n# ", at)) != text.npos;) text.erase(at + 1, 2);
  write("runs/1/job.toml", text);
  const Job spelled_out = load_job("runs/1/job.toml");
  EXPECT_EQ(values_of(spelled_out), values_of(job));
  ASSERT_EQ(defaults_used(spelled_out).size(), 1U);
  EXPECT_EQ(defaults_used(spelled_out)[0].key, "train.momentum");
}

TEST_F(JobTest, WrittenJobKeepsTheUsersComments) {
  const Job job = load(R"(# Credit.

# Lucky.
seed = 7
# Slow.
train.epochs = 3  # For now.
# The meter.
[data]  # June.
targets = ["Küche #1"]  # W
  # train = "old.csv"
train = "a.csv"
test = 0.2  # A fifth.
)",
                       {"data.test=0.1"});
  const std::string text = job_text(job, "jobs");
  EXPECT_TRUE(text.starts_with("# Credit.\n"));
  for (const char* part :
       {"\n# Lucky.\nseed = 7\n", "\n\n[train]\n", "\n# Slow.\nepochs = 3  # For now.\n",
        "\n# The meter.\n[data]  # June.\n# train = \"old.csv\"\ntrain", "#1\"]  # W\n",
        "\ntest = 0.1\n"}) {
    EXPECT_TRUE(contains(text, part));
  }
  const std::string again = job_text(load(text), "jobs");
  EXPECT_TRUE(contains(again, "\n# Slow.\nepochs = 3  # For now.\n"));
  EXPECT_EQ(job_text(load(again), "jobs"), again);
}

TEST_F(JobTest, CustomNetworksAreSortedSettableAndWrittenBack) {
  const Job job = load(custom, {"layers.Hidden.size=5", "layers.out.from.q=2", "inputs.q=c,d"});
  ASSERT_EQ(job.layers.size(), 2U);
  const LayerSettings &hidden = job.layers[0], &out = job.layers[1];
  EXPECT_EQ(*hidden.size, 5);
  EXPECT_FALSE(*hidden.bias);
  EXPECT_EQ(*hidden.activation + " " + *out.activation, "tanh linear");
  EXPECT_EQ(*hidden.from->at(0).delays, (Delays{-1, 1}));
  EXPECT_EQ(hidden.from->at(0).delays.where, "jobs/job.toml:10");
  EXPECT_EQ(job.inputs.at(1).columns->at(1).name, "d");
  const std::string text = job_text(job, "jobs");
  EXPECT_TRUE(contains(text, "from = { Hidden = [0], out = [1], p = \"0:2\", q = [2] }\n"));
  EXPECT_FALSE(contains(text, "hidden"));
  EXPECT_EQ(values_of(load(text)), values_of(job));
  EXPECT_NE(values_of(load(custom, {"layers.out.from.out=2"})), values_of(load(custom)));
}

TEST_F(JobTest, TapsAndStateAreToldApart) {
  const auto kind = [](const Job& job) { return int{job.is_sequential()} + int{job.has_state()}; };
  EXPECT_EQ(kind(load(minimal, {"model.delays=0", "model.feedback=[]"})), 0);
  EXPECT_EQ(kind(load(minimal, {"model.delays=-15:15"})), 1);
  EXPECT_EQ(kind(load(minimal, {"model.readout=mean"})), 1);
  EXPECT_EQ(kind(load(minimal, {"model.feedback=1:2"})), 2);
  EXPECT_EQ(kind(load(minimal, {"model.cell=gru"})), 2);
  EXPECT_EQ(kind(load(custom)), 2);
  EXPECT_EQ(kind(load(custom, {"layers.out.from={ Hidden = 0 }"})), 1);
  EXPECT_EQ(*load(minimal, {"model.delays=10:12,0"}).model.delays, (Delays{0, 10, 11, 12}));
}

TEST_F(JobTest, NetworkKeysThatCanNotBeUsedAreRefused) {
  const std::pair<const char*, const char*> of_short_form[] = {
      {"[model]\ndelays = '3:1'", ":5: model.delays: the range is empty"},
      {"[model]\ndelays = '1-3'", "expected delays such as"},
      {"[model]\ndelays = ['0:2', 1]", "the delay 1 is listed twice"},
      {"[model]\ndelays = []", "names no delay"},
      {"[model]\nfeedback = '0:2'", "expected delays from 1 to"},
      {"[model]\nwarmup = 2", ":5: model.warmup: the network has neither taps nor state"},
      {"split = 'random'\n[model]\ndelays = 1", ":4: data.split: rows can't be held out at random"},
      {"max_hole = 2", ":4: data.max_hole: the network has neither taps nor state"},
      {"[model]\ndelays = 1\n[train]\ntruncate = 9",
       ":7: train.truncate: the network has no state"},
      {"[model]\ncell = 'gru'\n[train]\nopen_epochs = 9", "the network has no feedback"},
      {"[model]\ncell = 'gru'\n[train]\nstride = 9", "there is no train.window"},
      {"[model]\ncell = 'gru'\nreadout = 'last'\n[train]\nwindow = 9", "one prediction"},
      {"test = { file = 'a.npy', layout = 'sequences' }", "only arrays"},
      {"[inputs]\np = 'a'", ":5: inputs.p: [inputs] needs [layers.NAME]"}};
  for (const auto& mistake : of_short_form) {
    EXPECT_TRUE(refuses([&] { load(minimal + mistake.first); }, mistake.second));
  }
  const std::pair<const char*, const char*> of_custom[] = {
      {"[model]\nhidden = 3", ":14: model.hidden: a custom network says this"},
      {"[layers.x]\nsise = 3",
       ":14: layers.x.sise: unknown key; the nearest known key is layers.x.size"},
      {"[layers.x]\nsize = 3", ":14: layers.x: the layer needs sources"},
      {"[layers.x]", ":13: layers.x: the table is empty"},
      {"[layers.x]\nfrom = ['p']", "expected a table of sources"},
      {"[layers.x]\nfrom = { p = [] }", ":14: layers.x.from.p: the list names no delay"},
      {"[layers.x]\nfrom = { p = [1, 1] }", ":14: layers.x.from.p: the delay 1 is listed twice"},
      {"[layers.x]\nfrom = { p = '1-3' }", ":14: layers.x.from.p: expected delays such as"},
      {"[layers.'a.b']\nsize = 3", ":13: layers.a.b: the name of an input or a layer"},
      {"[layers.p]\nsize = 3\nfrom = { p = 0 }", "layers.p: an input has the same name"}};
  for (const auto& mistake : of_custom) {
    EXPECT_TRUE(refuses([&] { load(custom + mistake.first); }, mistake.second));
  }
  EXPECT_TRUE(refuses([&] { load(custom, {"layers.out.targets=[]"}); }, "no layer has targets"));
}

}  // namespace
}  // namespace nnrun
