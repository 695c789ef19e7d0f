#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <set>

#include "conformance/rules.hpp"
#include "conformance/shrink.hpp"
#include "conformance/suite.hpp"

namespace nnrun::conformance {
namespace {

using testing::IsSubstring;

std::vector<Case> random_cases(Level level, uint64_t seed) {
  Suite suite(level, seed);
  add_random_cases(suite);
  return suite.cases;
}

void expect_valid(const std::vector<Case>& cases) {
  for (const Case& it : cases) {
    if (it.write) {
      ASSERT_EQ(broken_rule(it.trial()), "") << it.name << "\n" << it.trial().text();
    }
  }
}

TEST(Cases, KeepTheHostsGuaranteesAndHaveNamesOfTheirOwn) {
  for (const Level level : {Level::quick, Level::standard}) {
    const std::vector<Case> cases = all_cases(level, 1);
    expect_valid(cases);
    std::set<std::string> names;
    for (const Case& it : cases) EXPECT_TRUE(names.insert(it.name).second) << it.name;
  }
}

TEST(Cases, NeedFewPrepares) {
  const auto packs = [](Level level) {
    std::set<std::string> names;
    for (const Case& it : all_cases(level, 1)) {
      if (it.write) names.insert(it.pack);
    }
    return names.size();
  };
  EXPECT_LE(packs(Level::quick), 24U);
  EXPECT_LE(packs(Level::standard), 64U);
}

TEST(RandomPrograms, AreValidForAnySeed) {
  for (uint64_t seed = 2; seed < 100; ++seed) expect_valid(random_cases(Level::quick, seed));
  for (uint64_t seed = 2; seed < 6; ++seed) expect_valid(random_cases(Level::standard, seed));
}

TEST(RandomPrograms, LeaveInformativeValues) {
  const Device reference(Plugin::load(REFERENCE_FILE), 0);
  int64_t written = 0;
  int64_t dull = 0;
  for (const Case& it : random_cases(Level::standard, 1)) {
    const Trial trial = it.trial();
    const Outcome outcome = execute(reference, trial);
    const int64_t written_before = written;
    for (size_t buffer = 0; buffer < trial.contents.size(); ++buffer) {
      const Elements& after = outcome.contents[buffer];
      if (after.type() == Type::i32 || !trial.writes(static_cast<int32_t>(buffer))) continue;
      for (int64_t index = 0; index < after.count(); ++index) {
        if (after[index].bits == trial.contents[buffer][index].bits) continue;
        const double size = std::abs(after[index].value());
        ASSERT_LT(size, 1e6) << it.name << ", buffer " << buffer;
        ++written;
        dull += size == 0 || size == 1 ? 1 : 0;
      }
    }
    EXPECT_GT(written, written_before) << it.name;
  }
  EXPECT_LT(dull * 5, written);
}

class Rules : public testing::Test {
 protected:
  void copy(const Operand& out, const Operand& in, int64_t n = 1) {
    trial_.program.map(NNRUN_COPY, {1, n}, out, {in});
  }
  void rows(const std::function<void(Axis)>& body) {
    trial_.program.loop(3, NNRUN_INDEPENDENT, body);
  }

  Trial trial_;
  const Operand x_ = trial_.output(Type::f32, 16);
  const Operand y_ = trial_.output(Type::f32, 16);
  const Operand local_ = trial_.local(Type::f32, 4);
};

TEST_F(Rules, AllowAResultToBeItsInputButNotToOverlapIt) {
  copy(x_.along(Axis::n), x_.along(Axis::n), 4);
  copy(x_.along(Axis::n, 2), x_.at(1).along(Axis::n, 2), 4);
  EXPECT_EQ(broken_rule(trial_), "");
  copy(x_.along(Axis::n), x_.at(3).along(Axis::n), 4);
  EXPECT_PRED_FORMAT2(IsSubstring, "overlaps", broken_rule(trial_));
}

TEST_F(Rules, FindAnElementWrittenTwice) {
  trial_.program.map(NNRUN_COPY, {2, 2}, x_.along(Axis::m).along(Axis::n), {y_});
  EXPECT_PRED_FORMAT2(IsSubstring, "twice", broken_rule(trial_));
}

TEST_F(Rules, FindAReadOfAnotherIterationsWrite) {
  rows([&](Axis row) { copy(x_.at(1).along(row), x_.along(row)); });
  EXPECT_PRED_FORMAT2(IsSubstring, "reads what another iteration", broken_rule(trial_));
}

TEST_F(Rules, FindAWriteOverWhatAllIterationsRead) {
  rows([&](Axis row) {
    copy(y_.along(row), x_.at(2));
    copy(x_.along(row), y_.along(row));
  });
  EXPECT_PRED_FORMAT2(IsSubstring, "writes what another iteration", broken_rule(trial_));
}

TEST_F(Rules, FindALocalCarriedFromOneIterationToTheNext) {
  trial_.program.loop(2, 0, [&](Axis) {
    copy(local_, x_);
    copy(y_.along(Axis::n), local_.along(Axis::n), 2);
  });
  EXPECT_PRED_FORMAT2(IsSubstring, "never set", broken_rule(trial_));
}

TEST_F(Rules, FindALoopThatTouchesItsOwnSum) {
  rows([&](Axis row) {
    copy(local_, x_);
    trial_.program.reduce(NNRUN_ADD, {}, {3, 3, true}, x_, y_.along(row));
  });
  EXPECT_PRED_FORMAT2(IsSubstring, "touches its result", broken_rule(trial_));
}

TEST_F(Rules, FindAReadAboveTheDiagonalOfALowerResult) {
  const Operand square = x_.along(Axis::m, 4).along(Axis::n);
  const Operand copied = y_.along(Axis::m, 4).along(Axis::n);
  trial_.program.map(NNRUN_COPY, {4, 4, true}, square, {copied});
  trial_.program.cholesky(4, copied, square);
  EXPECT_EQ(broken_rule(trial_), "");
  copy(local_, y_.at(1));
  EXPECT_PRED_FORMAT2(IsSubstring, "undefined", broken_rule(trial_));
}

TEST(Shrink, IsolatesOneElementOfOneInstruction) {
  const auto has_tanh = [](const Trial& trial) {
    return std::ranges::any_of(trial.program.instructions(), [](const nnrun_instruction& it) {
      return it.function == NNRUN_TANH && it.m * it.n > 0;
    });
  };
  int shrunk = 0;
  for (const Case& it : random_cases(Level::quick, 1)) {
    if (!has_tanh(it.trial())) continue;
    const Trial small = shrink(it.trial(), has_tanh, std::chrono::steady_clock::time_point::max());
    ASSERT_EQ(small.program.instructions().size(), 1U) << small.text();
    EXPECT_EQ(small.program.instructions()[0].m * small.program.instructions()[0].n, 1);
    ++shrunk;
  }
  EXPECT_GT(shrunk, 3);
}

}  // namespace
}  // namespace nnrun::conformance
