#include "data/remix.hpp"

#include <set>

#include "unit/data/data_test.hpp"

namespace nnrun {
namespace {

class RemixTest : public DataTest {
 protected:
  static constexpr int day = 96, rows = 10 * day, first_midnight = 1709251200;

  /// On once a day, at 7:00, and at another power each day.
  static int kettle(int row) { return row % day == 28 ? 2000 + row / day : 0; }
  static int rest(int row) { return 100 + row % 7; }

  /// The target z is twice what the meter sees of it.
  static Dataset house(int first_time) {
    const auto line_of = [&](int row) {
      const int half = row % 50 == 0 ? 300 : 0;
      return fmt::format("{},{},{},{}", first_time + 900 * row, rest(row) + kettle(row) + half,
                         kettle(row), 2 * half);
    };
    return load_plain(csv("t,mains,y,z", rows, line_of),
                      {"data.time=t", "data.targets=y,z", "model.delays=-8:8"});
  }

  /// The steps of the day at which the kettle is on.
  static std::set<int> times_of_use(const Split& split) {
    std::set<int> steps;
    for (int row = 0; row < static_cast<int>(split.rows); ++row) {
      if (split.targets.at(row, 0) > 0) steps.insert(row % day);
    }
    return steps;
  }
};

TEST_F(RemixTest, OnlyTheLoadsMoveAndTheMeterFollows) {
  const Dataset whole = house(first_midnight);
  EXPECT_EQ(loads_of_the_input(whole), (std::vector{true, false}));
  const Split mixed = remixed(whole, 5, 1).train;
  ASSERT_EQ(mixed.rows, 6 * whole.train.rows);
  double energy = 0, moved = 0;
  for (int row = 0; row < 6 * rows; ++row) {
    const int own = row % rows;
    const double load = mixed.targets.at(row, 0);
    EXPECT_EQ(mixed.inputs.at(row, 0) - load, whole.train.inputs.at(own, 0) - kettle(own));
    EXPECT_EQ(mixed.targets.at(row, 1), whole.train.targets.at(own, 1));
    energy += load - kettle(own);
    moved += load != kettle(own) ? 1 : 0;
  }
  EXPECT_EQ(energy, 0);
  EXPECT_GT(moved, 40);
}

TEST_F(RemixTest, ADatedLoadKeepsItsTimeOfDayWithinAnHour) {
  const std::set<int> dated = times_of_use(remixed(house(first_midnight), 40, 1).train);
  EXPECT_GT(dated.size(), 4U);
  EXPECT_GE(*dated.begin(), 24);
  EXPECT_LE(*dated.rbegin(), 32);
  EXPECT_GT(times_of_use(remixed(house(0), 40, 1).train).size(), 20U);
}

}  // namespace
}  // namespace nnrun
