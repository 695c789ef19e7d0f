#include <algorithm>
#include <ctime>

#include "unit/data/data_test.hpp"

namespace nnrun {
namespace {

class TimeTest : public DataTest {
 protected:
  /// The input and the target count the rows.
  static std::string record(int rows, const auto& time_of) {
    return csv("t,a,y", rows,
               [&](int row) { return fmt::format("{0},{1},{1}", time_of(row), row); });
  }

  static Dataset load_taps(std::string_view text, Strings options = {"data.time=t"}) {
    options.emplace_back("model.delays=0:1");
    return load_plain(text, options);
  }

  static bool is_one_sequence(const Dataset& data, std::size_t steps) {
    return data.train.sequences == std::vector<Sequence>{{0, steps}};
  }

  /// So many days after Monday, 2020-01-06.
  static std::string date(double days, const char* format = "%F") {
    const auto time = static_cast<std::time_t>(1578268800 + days * 86400);
    std::tm parts{};
    std::array<char, 64> text{};
    std::strftime(text.data(), text.size(), format, gmtime_r(&time, &parts));
    return text.data();
  }
};

TEST_F(TimeTest, TheNewestMayComeFirst) {
  const std::string text = record(30, [](int row) { return date(29 - row); });
  for (const Strings& options : {Strings{"data.time=t"}, Strings{}}) {
    const Dataset data = load_taps(text, options);
    EXPECT_TRUE(is_one_sequence(data, 30));
    EXPECT_EQ(data.train.inputs.at(0, 0), 29);
    EXPECT_EQ(ask(data.schema, text).output_rows.front(), 29U);
  }
  EXPECT_EQ(load_taps(text, {"data.time=[]"}).train.inputs.at(0, 0), 0);
}

TEST_F(TimeTest, InterleavedOrShuffledSeriesAreAskedAbout) {
  const auto stores = [](std::string_view name, const auto& key_of) {
    return csv(fmt::format("t,{},a,y", name), 90, [&](int row) {
      return fmt::format("{},{},{},1", date(std::floor(row / 3.0)), key_of(row), noise(row));
    });
  };
  const auto letter = [](int row) { return "ABC"[row % 3]; };
  const auto number = [](int row) { return row % 3; };
  EXPECT_TRUE(
      refuses([&] { load_taps(stores("s", letter), {"data.inputs=a"}); }, "data.sequence = \"s\""));
  EXPECT_TRUE(refuses([&] { load_taps(stores("s", number), {}); }, "data.sequence = \"s\""));
  EXPECT_EQ(load_taps(stores("s", letter), {"data.sequence=s"}).train.sequences.size(), 3U);
  EXPECT_TRUE(refuses([] { load_taps(record(60, [](int row) { return date(row % 30); }), {}); },
                      "out of order"));
  EXPECT_TRUE(refuses([] { load_taps(record(60, [](int row) { return date(row * 7 % 60); }), {}); },
                      "out of order"));

  // Several rows a day are one series.
  EXPECT_TRUE(is_one_sequence(load_taps(stores("hour", number), {}), 90));
  EXPECT_TRUE(is_one_sequence(
      load_taps(stores("sky", [](int row) { return row % 7 < 3 ? "clear" : "grey"; }), {}), 90));
}

TEST_F(TimeTest, TheYearMayComeFirstInTwoDigits) {
  for (const char* format : {"%y/%m/%d %T", "%d.%m.%y %T", "%m/%d/%y %T"}) {
    const Dataset data = load_taps(record(200, [&](int row) { return date(row / 8.0, format); }));
    EXPECT_TRUE(is_one_sequence(data, 200)) << format;
    EXPECT_EQ(data.schema.sequences->step, 3 * 3600);
  }
}

TEST_F(TimeTest, CalendarStepsAreNoGaps) {
  const auto month = [](const char* format) {
    return
        [=](int row) { return fmt::format(fmt::runtime(format), 2019 + row / 12, row % 12 + 1); };
  };
  const auto quarter = [](const char* format) {
    return [=](int row) { return fmt::format(fmt::runtime(format), 2010 + row / 4, row % 4 + 1); };
  };
  EXPECT_TRUE(
      is_one_sequence(load_taps(record(99, [](int row) { return date(row, "%Y%m%d"); })), 99));
  for (const char* format : {"{}-{:02}", "{}-{:02}-01", "{}{:02}", "{}M{:02}"})
    EXPECT_TRUE(is_one_sequence(load_taps(record(40, month(format))), 40)) << format;
  for (const char* format : {"{}Q{}", "{}-Q{}", "Q{1} {0}"})
    EXPECT_TRUE(is_one_sequence(load_taps(record(40, quarter(format))), 40)) << format;
  const auto working_day = [](int row) {
    const int after_a_holiday = row + (row >= 20 ? 1 : 0);
    const int weekends = after_a_holiday / 5;
    return date(after_a_holiday + 2 * weekends);
  };
  EXPECT_TRUE(is_one_sequence(load_taps(record(60, working_day)), 60));

  // A counter stays one, and a month without rows is a gap.
  EXPECT_TRUE(is_one_sequence(load_taps(record(60, [](int row) { return 200001 + row; })), 60));
  const auto closed = [&](int row) { return working_day(row + (row >= 30 ? 20 : 0)); };
  EXPECT_EQ(load_taps(record(60, closed)).train.sequences.size(), 2U);
}

TEST_F(TimeTest, UnevenVisitsAreOneSequence) {
  const std::string text = csv("s,t,a,y", 60, [](int row) {
    const int visit = row % 6;
    return fmt::format("{},{},{},{}", row / 6, date(visit * visit * visit), noise(row), row / 6);
  });
  for (const char* readout : {"model.readout=last", "model.readout=step"}) {
    const Dataset data =
        load_plain(text, {"data.sequence=s", "data.time=t", "model.cell=gru", readout});
    EXPECT_EQ(data.train.sequences.size(), 10U);
    EXPECT_EQ(ask(data.schema, text).sequences.size(), 10U);
  }
}

TEST_F(TimeTest, ShortHolesAreBridgedWithTheLastValue) {
  const Dataset cells = load_taps("a,y\n1,1\n,2\nNA,3\n4,4\n", {});
  EXPECT_EQ(elements(cells.train.inputs), (Numbers{1, 1, 1, 4}));
  EXPECT_TRUE(is_one_sequence(cells, 4));
  EXPECT_EQ(elements(ask(cells.schema, "a,y\n7,\n,\n9,\n").inputs), (Numbers{7, 7, 9}));
  EXPECT_EQ(elements(load_taps("a,y\n1,1\n,2\n,3\n4,4\n", {"data.max_hole=1"}).train.inputs),
            (Numbers{1, 1, 2, 4}));

  const auto without = [](int absent) {
    return record(10, [=](int row) { return row < 5 ? row : row + absent; });
  };
  const Dataset rows = load_taps(without(2));
  EXPECT_EQ(elements(rows.train.inputs), (Numbers{0, 1, 2, 3, 4, 4, 4, 5, 6, 7, 8, 9}));
  EXPECT_EQ(scored(rows.train).size(), 10U);
  const Asked query = ask(rows.schema, without(2));
  EXPECT_EQ(elements(query.inputs), elements(rows.train.inputs));
  EXPECT_EQ(query.output_rows.at(5), 7U);

  EXPECT_EQ(load_taps(without(6)).train.sequences.size(), 2U);
  EXPECT_EQ(load_taps(without(2), {"data.time=t", "data.max_gap=1.5"}).train.sequences.size(), 2U);
}

TEST_F(TimeTest, AnotherRateIsRefused) {
  const auto every = [](double seconds, double jitter = 0) {
    return record(30, [=](int row) { return seconds * (row + jitter * noise(row)); });
  };
  const Schema schema = load_taps(every(60)).schema;
  EXPECT_TRUE(refuses([&] { ask(schema, every(10)); }, "10 apart in time, and the model's are 60"));
  EXPECT_TRUE(refuses([&] { ask(schema, every(120)); }, "120 apart"));
  EXPECT_EQ(ask(schema, every(60, 0.1)).sequences.size(), 1U);
  write("u", every(10));
  EXPECT_TRUE(
      refuses([&] { load_taps(every(60), {"data.time=t", "data.test=u"}); }, "u: its rows are 10"));
  EXPECT_EQ(ask(load_plain(every(60), {"data.time=t"}).schema, every(10)).rows, 30U);
}

TEST_F(TimeTest, ATimeThatWasFoundMayBeAbsentElsewhere) {
  write("u", "a,y\n0.5,1\n");
  const Dataset data =
      load(record(30, [](int row) { return row == 7 ? "" : date(row); }), {"data.test=u"});
  EXPECT_EQ(data.schema.time_columns, Strings{"t"});
  EXPECT_EQ(data.train.rows + data.validation.rows, 30U);
  EXPECT_EQ(ask(data.schema, "a\n1\n").rows, 1U);
}

TEST_F(TimeTest, ATimeOfDayPassesMidnight) {
  const std::string text = record(60, [](int row) { return date(0.75 + row / 128.0, "%T"); });
  for (const Strings& options : {Strings{"data.time=t"}, Strings{}}) {
    const Dataset data = load_taps(text, options);
    EXPECT_TRUE(is_one_sequence(data, 60));
    EXPECT_EQ(ask(data.schema, text).sequences.size(), 1U);
  }
}

TEST_F(TimeTest, PredictAcceptsTheTimesThatTrainingDoes) {
  const std::string repeated = record(60, [](int row) { return date(row - (row > 30)); });
  const std::string unknown = record(60, [](int row) { return row == 30 ? "unknown" : date(row); });
  for (const std::string& text : {repeated, unknown}) {
    const Dataset data = load_taps(text, {});
    EXPECT_TRUE(is_one_sequence(data, 60));
    EXPECT_EQ(ask(data.schema, text).sequences, (std::vector<Sequence>{{0, 60}}));
  }
  write("repeated", repeated);
  const Dataset data =
      load_taps(record(60, [](int row) { return date(row - 99); }), {"data.test=repeated"});
  EXPECT_EQ(data.test.own_rows, 60U);
  const std::string two_series = record(60, [](int row) { return date(std::floor(row / 2.0)); });
  EXPECT_TRUE(refuses([&] { ask(data.schema, two_series); }, "the same time as"));
}

}  // namespace
}  // namespace nnrun
