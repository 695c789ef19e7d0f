#include <algorithm>
#include <set>

#include "data/split.hpp"
#include "unit/data/data_test.hpp"

namespace nnrun {
namespace {

using SplitsTest = DataTest;

std::set<double> set_of(const Split& split) {
  const Numbers values = scored(split);
  return {values.begin(), values.end()};
}

/// Whether no target's value is in two splits.
bool are_apart(const Dataset& data) {
  std::set<double> all;
  std::size_t count = 0;
  for (const Split* split : {&data.train, &data.validation, &data.test}) {
    count += set_of(*split).size();
    all.merge(set_of(*split));
  }
  return all.size() == count && data.test.own_rows > 0;
}

bool is_in_order(const Dataset& data) {
  return *set_of(data.train).rbegin() < *set_of(data.validation).begin() &&
         *set_of(data.validation).rbegin() < *set_of(data.test).begin();
}

std::string day(int number) {
  return fmt::format("{}-{:02}-{:02}", 2020 + number / 336, number / 28 % 12 + 1, number % 28 + 1);
}

TEST(SplitUnits, SharesAreExactAndAppendingMovesNothing) {
  std::vector<SplitUnit> units(1000);
  for (std::uint32_t i = 0; i < 1000; ++i) units[i] = {1, i % 5 == 0 ? 1U : 0U};
  const std::array shares{0.15, 0.15};
  const auto all = split_units(units, shares, SplitOrder::random, 3);
  for (const std::uint8_t share : {0, 1}) {
    std::array<int, 2> by_class{};
    for (std::size_t i = 0; i < all.size(); ++i) by_class.at(units[i].stratum) += all[i] == share;
    EXPECT_EQ(by_class, (std::array{120, 30}));
  }
  for (const std::size_t count : {20, 21, 57, 333, 999}) {
    const auto fewer = split_units(std::span(units).first(count), shares, SplitOrder::random, 3);
    EXPECT_TRUE(std::ranges::equal(fewer, std::span(all).first(count))) << count;
  }
  const auto tests_alone = split_units(units, std::array{0.15}, SplitOrder::random, 3);
  for (std::size_t i = 0; i < all.size(); ++i) EXPECT_EQ(tests_alone[i] == 0, all[i] == 0);
}

TEST(SplitUnits, FoldsCoverEveryUnitOnce) {
  const std::vector<SplitUnit> units(100, {1, 0});
  for (const SplitOrder order : {SplitOrder::random, SplitOrder::latest}) {
    const auto folds = split_units(units, std::vector(5, 0.2), order, 0);
    for (const std::uint8_t fold : {0, 1, 2, 3, 4}) EXPECT_EQ(std::ranges::count(folds, fold), 20);
  }
}

TEST(SplitUnits, NoPeriodOfTheRowsIsFavoured) {
  const std::vector<SplitUnit> units(20'000, {1, 0});
  const auto parts = split_units(units, std::array{0.2}, SplitOrder::random, 0);
  std::array<int, 5> by_phase{};
  for (std::size_t i = 0; i < parts.size(); ++i) by_phase.at(i % 5) += parts[i] == 0;
  for (const int count : by_phase) EXPECT_NEAR(count, 800, 100);
}

TEST_F(SplitsTest, RowsWithATimeAreSplitByIt) {
  const auto with = [](std::string_view name, const auto& time_of) {
    return csv(fmt::format("{},a,y", name), 100,
               [&](int row) { return fmt::format("{},{},{}", time_of(row), noise(row), row); });
  };
  const auto count = [](int row) { return row; };
  EXPECT_TRUE(is_in_order(load(with("n", count), {"data.time=n"})));
  EXPECT_TRUE(is_in_order(load(with("when", day))));
  EXPECT_TRUE(is_in_order(load(with("when", day), {"data.ignore=when"})));
  const Dataset serial = load(with("Time", [](int row) { return 45292 + row / 24.0; }));
  EXPECT_TRUE(is_in_order(serial));
  EXPECT_EQ(input_names(serial), Strings{"a"});
  EXPECT_EQ(scored(load(with("when", [](int row) { return day(99 - row); })).test).back(), 14);

  // Just any rising column is no time, and nor are dates in no order.
  for (const char* name : {"cycle", "time"}) {
    const Dataset counted = load(with(name, count));
    EXPECT_FALSE(is_in_order(counted));
    EXPECT_EQ(input_names(counted), (Strings{name, "a"}));
  }
  EXPECT_FALSE(is_in_order(load(with("born", [](int row) { return day(row * 37 % 100); }))));
  EXPECT_FALSE(is_in_order(load(with("when", day), {"data.time=[]"})));
}

TEST_F(SplitsTest, RowsOfOneTimeStayTogether) {
  EXPECT_TRUE(are_apart(load(csv("date,a,y", 140, [](int row) {
    return fmt::format("{},{},{}", day(row / 7), noise(row), row / 7);
  }))));
}

TEST_F(SplitsTest, SeriesBelowEachOtherAreCutAtOneTime) {
  // The later series repeat the first one's times, skip some of them, or go beyond them.
  for (const auto& [step, end] : {std::pair{1, 60}, {3, 60}, {1, 90}, {7, 90}}) {
    const Dataset data = load(csv("t,a,y", 240,
                                  [&](int row) {
                                    const int time = row < 60 ? row : row * step % end;
                                    return fmt::format("{},{},{}", time, noise(row), time);
                                  }),
                              {"data.time=t"});
    EXPECT_TRUE(is_in_order(data)) << step << " " << end;
  }
}

TEST_F(SplitsTest, SubjectsAndGroupsStayWhole) {
  const auto visits = [](std::string_view name, int subjects) {
    return csv(fmt::format("{},a,y", name), 120,
               [&](int row) { return fmt::format("{0},{1},{0}", row % subjects, noise(row)); });
  };
  for (const int subjects : {4, 30}) {
    EXPECT_TRUE(are_apart(load(visits("s", subjects), {"data.sequence=s"})));
    EXPECT_TRUE(are_apart(load(visits("s", subjects), {"data.sequence=s", "model.delays=0:1"})));
    EXPECT_TRUE(are_apart(load(visits("s", subjects), {"data.group=s"})));
    EXPECT_TRUE(are_apart(load(visits("s", subjects), {"data.group=s", "data.split=random"})));
  }
  const Dataset named = load(visits("patient_id", 30));
  EXPECT_TRUE(are_apart(named));
  EXPECT_EQ(input_names(named), Strings{"a"});
  write("u", visits("s", 30));
  EXPECT_TRUE(are_apart(load(visits("s", 30) + "0,9,0\n", {"data.train=t,u", "data.sequence=s"})));

  // A store is a category, whose other rows are there to learn from.
  const Dataset stores = load(visits("store_id", 10));
  EXPECT_FALSE(are_apart(stores));
  EXPECT_EQ(input_names(stores), (Strings{"store_id", "a"}));
}

TEST_F(SplitsTest, PiecesOfOneRecordAreNoGroups) {
  const auto line = [](int row) {
    return fmt::format("{},{},{}", row + row / 10 * 50, noise(row), row);
  };
  const Strings taps = {"data.time=t", "model.delays=0:1"};
  const Dataset gaps = load(csv("t,a,y", 200, line), taps);
  EXPECT_TRUE(is_in_order(gaps));
  EXPECT_GT(gaps.train.sequences.size(), 10U);

  for (int file = 0; file < 12; ++file) {
    write(fmt::format("timed/day{}.csv", file + 1),
          csv("t,a,y", 10, [&](int row) { return line(10 * file + row); }));
    write(fmt::format("runs/run{}.csv", file + 1), csv("t,a,y", 10, [&](int row) {
            return fmt::format("{},{},{}", row, noise(row, file), file);
          }));
  }
  const Dataset days = load("", {"data.train=timed/*.csv", taps[0], taps[1]});
  EXPECT_TRUE(is_in_order(days));
  EXPECT_EQ(days.test.own_rows, 18U);
  // Without a time the names give the order, with day10 after day9.
  EXPECT_TRUE(is_in_order(load("", {"data.train=timed/*.csv", "data.ignore=t", taps[1]})));
  EXPECT_TRUE(are_apart(load("", {"data.train=runs/*.csv", taps[0], taps[1]})));
}

TEST_F(SplitsTest, CopiesStayTogetherButReplicatesPart) {
  EXPECT_TRUE(are_apart(load(csv("a,b,y", 400, [](int row) {
    return fmt::format("{},{},{}", noise(row % 100), noise(row % 100, 1), row % 100);
  }))));
  const auto each_trains = [](const Dataset& data) {
    return data.test.rows > 0 && std::ranges::includes(set_of(data.train), set_of(data.test));
  };
  EXPECT_TRUE(each_trains(load(csv("a,b,y", 240, [](int row) {
    return fmt::format("{},{},{}", noise(row % 12), noise(row % 12, 1), row % 12);
  }))));
  const Dataset grid = load(csv("a,b,y", 1000, [](int row) {
    return fmt::format("{},{},{}", row % 10, row / 10 % 10, (row + row / 10) % 2);
  }));
  EXPECT_EQ(grid.test.rows, 150U);
  // Idle rows are a third of this table, and of each split.
  const Dataset idle = load(csv("a,b,c,y", 900, [](int row) {
    return row % 3 == 0 ? "0,0,0,0"
                        : fmt::format("{},{},{},2", noise(row), noise(row, 1), noise(row, 2));
  }));
  EXPECT_NEAR(std::ranges::count(idle.test.measured, 0), 45, 15);
}

TEST_F(SplitsTest, ATestFilesRowsDoNotTrain) {
  const auto line = [](int row) { return fmt::format("{},{},{}", noise(row), noise(row, 1), row); };
  write("u", csv("a,b,y", 30, [&](int row) { return line(row + 80); }));
  const Dataset data = load(csv("a,b,y", 100, line), {"data.test=u"});
  EXPECT_TRUE(are_apart(data));
  EXPECT_EQ(data.train.rows + data.validation.rows, 80U);
  EXPECT_TRUE(
      warns(data.diagnostics, "20 training rows left out, since the held-out data has the same"));
  EXPECT_TRUE(refuses([&] { load(csv("a,b,y", 100, line), {"data.test=t"}); },
                      "every training row is in t too"));

  EXPECT_EQ(load(csv("a,b,y", 100, line), {"data.test=t", "data.replicates=true"}).train.rows, 85U);

  // A meter's few readings repeat by chance.
  const auto reading = [](int row) { return fmt::format("{:.0f},0", 40 * noise(row)); };
  write("u", csv("a,y", 300, [&](int row) { return reading(row + 500); }));
  EXPECT_EQ(load(csv("a,y", 500, reading), {"data.test=u", "data.validation=0"}).train.rows, 500U);
  EXPECT_EQ(load("a,b,y\n0,0,0\n0,1,1\n1,0,1\n1,1,0\n", {"data.test=t"}).train.rows, 4U);
}

TEST_F(SplitsTest, HeldOutRowsKeepTheirPast) {
  const std::string text = csv("a,y", 100, [](int row) { return fmt::format("{0},{0}", row); });
  const Dataset taps = load(text, {"model.delays=-2:5", "data.scale=none"});
  EXPECT_EQ(taps.train.rows, 70U);
  EXPECT_EQ(taps.validation.own_rows, 15U);
  EXPECT_EQ(taps.validation.rows, 22U);
  EXPECT_EQ(taps.validation.inputs.at(0, 0), 65);
  EXPECT_EQ(scored(taps.validation).front(), 70);
  EXPECT_EQ(scored(taps.validation).back(), 84);

  const Dataset loop = load(text, {"model.feedback=1", "data.scale=none"});
  EXPECT_EQ(loop.test.sequences, (std::vector<Sequence>{{0, 100}}));
  EXPECT_EQ(scored(loop.test).size(), 15U);
  EXPECT_EQ(loop.test.targets.at(84, 0), 84);
  EXPECT_EQ(loop.test.weights.at(84, 0), 0);
  EXPECT_EQ(loop.test.weights.at(85, 0), 1);
}

TEST_F(SplitsTest, ATruthTableHoldsNothingOut) {
  const auto parity = [](int bits) {
    return csv(std::string("a,b,c,d,e,").substr(0, 2 * std::size_t(bits)) + "y", 1 << bits,
               [=](int row) {
                 std::string line;
                 for (int bit = 0; bit < bits; ++bit) line += row >> bit & 1 ? "1," : "0,";
                 return line + std::to_string(std::popcount(unsigned(row)) % 2);
               });
  };
  for (const int bits : {2, 5}) {
    const Dataset data = load(parity(bits));
    EXPECT_EQ(data.train.rows, 1U << bits);
    EXPECT_TRUE(warns(data.diagnostics, "too small to spare"));
  }
  EXPECT_EQ(load(parity(2), {"data.test=0.25", "data.task=regression"}).test.rows, 1U);
  EXPECT_GT(load(csv("a,y", 32, [](int row) { return fmt::format("{0},{0}", row); })).test.rows,
            3U);
}

TEST_F(SplitsTest, AClassThatOnlyHeldOutRowsHaveIsKept) {
  const auto labelled = [](int last_known) {
    return csv("t,a,y", 100, [=](int row) {
      return fmt::format("{},{},{}", row, noise(row),
                         row > last_known ? "new"
                         : row % 2        ? "p"
                                          : "q");
    });
  };
  const Dataset data = load(labelled(98), {"data.time=t"});
  EXPECT_EQ(data.unseen_labels, Strings{"new"});
  EXPECT_EQ(data.test.classes.back(), 2);
  const Dataset early = load(labelled(60), {"data.time=t"});
  EXPECT_EQ(early.schema.labels.size(), 3U);
  EXPECT_EQ(load(labelled(69), {"data.time=t"}).train.rows, 85U);
}

TEST_F(SplitsTest, DatesNeedNotBeInPerfectOrder) {
  const auto load_days = [](const auto& day_of) {
    return load(csv("date,a,y", 120, [&](int row) {
      return fmt::format("{},{},{}", day(day_of(row)), noise(row), day_of(row));
    }));
  };
  EXPECT_TRUE(is_in_order(load_days([](int row) { return row / 2 == 9 ? row ^ 1 : row; })));
  EXPECT_TRUE(is_in_order(load_days([](int row) { return row % 40; })));
  // Such as dates of birth
  EXPECT_FALSE(is_in_order(load_days([](int row) { return row * 47 % 120; })));
}

TEST_F(SplitsTest, AGroupOfTheTestFileDoesNotTrain) {
  const auto visits = [](int first, int count) {
    return csv("patient_id,a,y", 3 * count, [=](int row) {
      return fmt::format("P{0},{1},{0}", first + row / 3, noise(row, first + count));
    });
  };
  write("late", visits(35, 10));
  write("all", visits(0, 41));
  for (const char* key : {"data.group=patient_id", "seed=1"}) {
    const Dataset data = load(visits(0, 40), {key, "data.test=late", "data.validation=0"});
    EXPECT_EQ(set_of(data.train).size(), 35U);
    EXPECT_EQ(data.test.own_rows, 30U);
    EXPECT_TRUE(refuses([&] { load(visits(0, 40), {key, "data.test=all"}); }, "data.ignore"));
  }
  const Strings later = {"data.ignore=patient_id", "data.test=all", "data.validation=0"};
  EXPECT_EQ(load(visits(0, 40), later).train.rows, 120U);
}

}  // namespace
}  // namespace nnrun
