// When a run counts as hung, and who is named.
#include "process/stall.hpp"

#include <gtest/gtest.h>

#include <csignal>

namespace nnrun {
namespace {

using enum Activity;

struct Outcome {
  int seconds = 0;  ///< 0 if there was no verdict within a day
  std::string verdict;
};

/// Two processes that keep reporting these, with a time-out of a minute.
Outcome watch(ProcessStatus first, std::optional<ProcessStatus> second, int signal = 0,
              bool second_beats = false) {
  StallDetector detector({"a", "b"}, 60);
  detector.hear(1, {.rank = 1});
  for (int seconds = 1; seconds < 24 * 3600; ++seconds) {
    detector.advance(1);
    detector.hear(0, first);
    if (second_beats) ++second->beats;
    if (second) detector.hear(1, *second);
    if (const auto verdict = detector.verdict(signal)) return {seconds, *verdict};
  }
  return {};
}

ProcessStatus rank(int32_t number, Activity activity, double longest_call = 0) {
  return {.activity = activity, .rank = number, .longest_call = longest_call};
}

TEST(Stall, NamesTheRankThatTheOthersWaitFor) {
  const Outcome outcome = watch(rank(0, waiting), rank(1, on_device));
  EXPECT_EQ(outcome.verdict,
            "rank 1 (process 1 on b) has been stuck in a call to the device for 61 s");
  // With NCCL, ranks wait for each other inside their devices.
  EXPECT_EQ(watch(rank(0, on_device), rank(1, on_host)).verdict,
            "rank 1 (process 1 on b) has been stuck on the host for 1801 s");
  EXPECT_TRUE(watch(rank(0, on_device), rank(1, on_device))
                  .verdict.starts_with("rank 0 (process 0 on a) and rank 1 (process 1 on b) have"));
  EXPECT_TRUE(watch(rank(0, waiting), rank(1, waiting)).verdict.starts_with("all ranks"));
}

TEST(Stall, ASilentProcessIsNamedHoweverLongAStepIs) {
  const Outcome outcome = watch(rank(0, first_run, 1000), std::nullopt);
  EXPECT_EQ(outcome.seconds, 61);
  EXPECT_TRUE(outcome.verdict.starts_with("rank 1 (process 1 on b) has not answered"));
}

TEST(Stall, TheTimeOutSuitsTheLongestCallOfAnyRank) {
  EXPECT_EQ(watch(rank(0, waiting, 500), rank(1, on_device)).seconds, 5001);
  EXPECT_EQ(watch(rank(0, waiting), rank(1, on_device, 500), SIGTERM).seconds, 5001);
}

TEST(Stall, WorkThatNothingHasMeasuredGetsHalfAnHour) {
  EXPECT_EQ(watch(rank(0, waiting), rank(1, first_run)).seconds, 1801);
  EXPECT_EQ(watch(rank(0, waiting), rank(1, waiting), SIGUSR1).seconds, 1801);
  EXPECT_EQ(watch(rank(0, on_device), {{.activity = waiting, .has_rank_ended = true}}).seconds,
            1801);
}

TEST(Stall, ProgressAnywhereOrLoadingEverywhereIsNoHang) {
  EXPECT_EQ(watch(rank(0, waiting), rank(1, on_device), 0, true).seconds, 0);
  EXPECT_EQ(watch(rank(-1, on_host), rank(-1, on_host)).seconds, 0);
}

TEST(Stall, ASignalShortensTheWait) {
  EXPECT_EQ(watch(rank(0, waiting), rank(1, on_device), SIGTERM).seconds, 6);
  EXPECT_EQ(watch(rank(0, waiting), std::nullopt, SIGINT).seconds, 6);
  EXPECT_EQ(watch(rank(0, waiting), rank(1, first_run), SIGTERM).seconds, 61);
  EXPECT_EQ(watch(rank(0, waiting), rank(1, first_run), SIGUSR1).seconds, 1801);
}

}  // namespace
}  // namespace nnrun
