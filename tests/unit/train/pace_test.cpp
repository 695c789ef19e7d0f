#include "base/pace.hpp"

#include <gtest/gtest.h>

namespace nnrun {
namespace {

TEST(PaceLog, AFirstEpochOrOneInWhichAllDivergedGivesNoPace) {
  PaceLog first, diverged;
  first.add_first(3, 10);
  diverged.add(3, 0);
  for (const PaceLog& log : {first, diverged}) {
    EXPECT_FALSE(log.mean_seconds_per_step());
    EXPECT_FALSE(log.usual());
  }
}

TEST(PaceLog, NeitherAPauseNorALuckyEpochIsUsual) {
  PaceLog log;
  log.add_first(11, 4);
  for (const double seconds : {8, 1000, 4, 9, 7}) log.add(seconds, 4);
  EXPECT_EQ(log.mean_seconds_per_step(), 1028.0 / 20);
  const Pace pace = log.usual().value_or(Pace{});
  EXPECT_EQ(pace.seconds_per_step, 2);
  EXPECT_EQ(pace.seconds_timed, 40);
  EXPECT_EQ(pace.seconds_warming_up, 3);
}

TEST(PaceLog, EpochsWithIdleSlotsAreNotUsual) {
  PaceLog log;
  for (const double steps : {2, 8, 8, 4, 1, 1, 1, 1}) log.add(16, steps);
  const Pace pace = log.usual().value_or(Pace{});
  EXPECT_EQ(pace.seconds_per_step, 2);
  EXPECT_EQ(pace.seconds_timed, 32);
}

TEST(PaceLog, EachWaveWarmsUpAndAQuickStartCostsNothing) {
  PaceLog waves, quick;
  for (int wave = 0; wave < 2; ++wave) {
    waves.add_first(3, 2);
    waves.add(2, 2);
  }
  quick.add_first(1, 2);
  quick.add(2, 2);
  EXPECT_EQ(waves.usual().value_or(Pace{}).seconds_warming_up, 2);
  EXPECT_EQ(quick.usual().value_or(Pace{1, 1, 1}).seconds_warming_up, 0);
}

}  // namespace
}  // namespace nnrun
