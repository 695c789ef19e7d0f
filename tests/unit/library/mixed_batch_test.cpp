#include <gtest/gtest.h>

#include <set>

#include "base/error.hpp"
#include "config/resolve.hpp"
#include "io/readers/sources.hpp"
#include "ir/listing.hpp"
#include "train/session.hpp"
#include "unit/library/sample_table.hpp"

namespace nnrun {
namespace {

struct Mixture {
  std::string name, common;
  std::vector<std::string> members;
  int devices = 1;
  int rows = 240;
  uint64_t memory_limit = 0;  ///< Too little for the data, if any
};

void PrintTo(const Mixture& mixture, std::ostream* out) { *out << mixture.name; }

/// Other rows, and a few more or fewer of them.
const std::array<std::string, 3> folds{" data.split_seed=1 data.validation=0.14",
                                       " data.split_seed=2 data.validation=0.17",
                                       " data.split_seed=3 data.validation=0.2"};

std::vector<std::string> on_folds(std::vector<std::string> members) {
  for (size_t index = 0; std::string & keys : members) keys += folds.at(index++ % folds.size());
  return members;
}

const std::vector<std::string> rates{
    "train.learning_rate=0.01 train.weight_decay=0.1 model.dropout=0.1",
    "train.learning_rate=0.003 train.weight_decay=0.02 model.dropout=0.4 train.epochs=3",
    "train.learning_rate=0.05 train.weight_decay=0.5 model.dropout=0.25 train.schedule=cosine",
    "train.learning_rate=0.02 train.weight_decay=0.1 model.dropout=0.1 seed=9 train.patience=1"};

Spec spec_of(const std::string& keys, int rows = 240) {
  return resolve(SampleTable(rows).job("model.hidden=6,4 train.epochs=6 " + keys), read_sources)
      .spec;
}

/// The weights of each member, and the losses and digest of each of its epochs.
auto results_of(const std::vector<Spec>& specs, const char* plugin, const Mixture& how = {}) {
  const SessionPlan plan(specs);
  EXPECT_EQ(plan.plans.size(), 1);
  std::vector<Device> devices;
  while (std::ssize(devices) < how.devices)
    devices.emplace_back(Plugin::load(plugin), 0, 1, how.memory_limit);
  Session session(plan, devices);
  Observer silent;
  EXPECT_TRUE(session.run(silent));
  EXPECT_EQ(session.loop().has_streamed(), how.memory_limit > 0);
  using Epochs = std::vector<std::tuple<double, std::optional<double>, uint64_t>>;
  std::vector<std::pair<std::vector<double>, Epochs>> results;
  for (const MemberState& state : session.loop().states()) {
    Epochs epochs;
    for (const auto& [loss, validation, digest] : state.history.records())
      epochs.emplace_back(loss, validation, digest);
    results.emplace_back(session.model_of(results.size()).members.front(), epochs);
  }
  return results;
}

class MixedBatch : public testing::TestWithParam<Mixture> {};

TEST_P(MixedBatch, EachMemberEqualsItsLoneRun) {
  std::vector<Spec> specs;
  for (const std::string& own : GetParam().members)
    specs.push_back(spec_of(GetParam().common + " " + own, GetParam().rows));
  const auto together = results_of(specs, PLUGIN_FOLDER "/nnrun-cpu.so", GetParam());
  EXPECT_EQ(std::set(together.begin(), together.end()).size(), specs.size());
  for (size_t member = 0; member < specs.size(); ++member) {
    EXPECT_EQ(together[member], results_of({specs[member]}, PLUGIN_FOLDER "/nnrun-reference.so")[0])
        << GetParam().members[member];
  }
}

INSTANTIATE_TEST_SUITE_P(
    All, MixedBatch,
    testing::Values(
        Mixture{"rates", "train.optimizer=adamw train.batch=60", rates},
        Mixture{"folds", "train.optimizer=adamw train.batch=60", on_folds(rates)},
        Mixture{"betas", "train.optimizer=adam train.batch=60",
                on_folds({"train.beta1=0.5 train.clip_norm=0.1",
                          "train.beta2=0.9 train.epsilon=0.01 train.clip_norm=2"})},
        Mixture{"momentum", "train.optimizer=sgd train.batch=60",
                on_folds({"train.momentum=0.5", "train.momentum=0.9"})},
        Mixture{"row_weights", "train.optimizer=adam train.batch=60 data.sample_weight=run",
                on_folds(rates)},
        Mixture{"classes", "train.batch=60 data.targets=kind data.inputs=a,y", on_folds(rates)},
        Mixture{"sequences",
                "train.optimizer=adam train.batch=6 model.cell=gru data.sequence=run "
                "data.split=sequences",
                on_folds(rates)},
        Mixture{"dealt_to_devices", "train.optimizer=adamw train.batch=60", on_folds(rates), 2},
        Mixture{"rows_on_devices", "train.optimizer=adamw train.batch=100",
                on_folds({rates[0], rates[1]}), 3},
        Mixture{"streamed",
                "train.optimizer=adamw train.batch=1000 data.replicates=true data.test=0.49 "
                "train.epochs=2",
                on_folds({rates[0], rates[2]}), 1, 12'000, 500'000},
        Mixture{"lm", "train.optimizer=lm",
                on_folds({"train.mu=0.1", "train.mu_increase=3", "train.goal=0.05"})},
        Mixture{"lm_bayes", "train.optimizer=lm_bayes", on_folds({"", "train.mu=1"})},
        Mixture{"narx",
                "train.optimizer=lm model.feedback=1 data.sequence=run data.split=sequences",
                on_folds({"", "train.mu=1", ""})},
        Mixture{"lbfgs", "train.optimizer=lbfgs", on_folds({"", "", ""})},
        Mixture{"scg", "train.optimizer=scg", on_folds({"", "", ""})}),
    testing::PrintToStringParamName());

/// Of members on one dataset.
std::string programs_of(const std::vector<std::string>& members) {
  std::vector<Spec> specs;
  for (const std::string& own : members) {
    specs.push_back(spec_of("train.optimizer=adamw train.batch=60 " + own));
    specs.back().data = specs.front().data;
  }
  std::string text;
  for (const NamedProgram& program : training_programs(Plan(specs)))
    text += listing(program.for_members(std::ssize(members)));
  return text;
}

TEST(Hyperparameters, AreNoPartOfAProgram) {
  const std::string of_seeds = programs_of({rates[0], rates[0] + " seed=2"});
  for (const std::string& keys : rates) {
    EXPECT_EQ(programs_of({rates[0], keys + " train.beta1=0.7"}), of_seeds);
    EXPECT_EQ(programs_of({keys, keys}), of_seeds);
  }
  EXPECT_EQ(programs_of({rates[0], rates[0] + " train.patience=77"}), of_seeds);
  EXPECT_NE(programs_of({"model.dropout=0"}), programs_of({"model.dropout=0.1"}));
}

Device reference() { return {Plugin::load(PLUGIN_FOLDER "/nnrun-reference.so"), 0}; }

TEST(Session, RefusesADeviceThatIsInUse) {
  const SessionPlan plan({spec_of("")});
  const Device device = reference();
  {
    const Session first(plan, {device});
    EXPECT_THROW(Session(plan, {device}), SystemError);
  }
  EXPECT_THROW(Session(plan, {device, device}), SystemError);
  EXPECT_NO_THROW(Session(plan, {device}));
}

TEST(Session, HasNoModelOfALostMember) {
  const std::string sgd = "train.optimizer=sgd train.batch=8 train.learning_rate=";
  const SessionPlan plan({spec_of(sgd + "0.01"), spec_of(sgd + "1e30")});
  Session session(plan, {reference()});
  Observer silent;
  ASSERT_TRUE(session.run(silent));
  EXPECT_NO_THROW(session.model_of(0));
  EXPECT_THROW(session.model_of(1), DivergenceError);
}

TEST(SessionPlan, GivesEachShapeItsOwnPrograms) {
  const SessionPlan plan({spec_of("train.optimizer=adam"), spec_of("train.optimizer=lm"),
                          spec_of("train.optimizer=adam model.hidden=3"),
                          spec_of("train.optimizer=adam train.learning_rate=0.5")});
  EXPECT_EQ(plan.members_of, (std::vector<std::vector<size_t>>{{0, 3}, {1}, {2}}));
}

}  // namespace
}  // namespace nnrun
