// Text as instruments write it, and ARFF.
#include "data/time_parts.hpp"
#include "unit/data/properties.hpp"

namespace nnrun {
namespace {

using Instruments = Properties;

std::string logged(std::string_view header, int rows = 30) {
  return csv(header, rows,
             [](int row) { return fmt::format("{},{:.3f},{}", row, noise(row), 2 * row); });
}

TEST_F(Instruments, ATableAmongAnyPreambleAndFooterGivesItsNumbers) {
  check([] {
    const char delimiter = ",;\t"[below(3)];
    std::string text;
    for (std::size_t lines = below(2) * below(300); lines > 0; --lines) {
      text += one_of({"Rate,1000", "Channel,y", "Gain = 2 V", "Range,-10,10", "12,7.5,3", "", "***",
                      "Cable,\"6 inch", "Start,2024/03/04,10:00:00,UTC,"}) +
              '\n';
    }
    text += one_of({"t,a,y\n", "t,a,y,Comment\n"}) +
            one_of({"", "s,V,V\n", "Station,7\n", "Station,7,roof\n"});
    const std::string rows = logged("", 25 + static_cast<int>(below(200))).substr(1);
    const std::string last = rows.substr(rows.rfind('\n', rows.size() - 2) + 1);
    text += rows + one_of({"", "999,0.1", last, "Total,1.5,3\n", "Min,1.5,3\nMax,2.5,4\n",
                           "999,0.125,2e", "\nLegend,,\na,the drive, in V, at most 10\n",
                           std::string(9, '\0'), "End of file\n"});
    std::ranges::replace(text, ',', delimiter);
    RC_LOG() << text;
    const Dataset data = load_plain(text, {"data.inputs=a"});
    const Dataset clean = load_plain("t,a,y\n" + rows, {"data.inputs=a"});
    RC_ASSERT(elements(data.train.inputs) == elements(clean.train.inputs));
    RC_ASSERT(data.train.measured == clean.train.measured);
  });
}

TEST_F(Instruments, WhatIsPassedOverIsSaidAndDamageInTheMiddleIsRefused) {
  const std::string table = logged("t,a,y");
  EXPECT_TRUE(warns(load_plain(table + "30,0.1").diagnostics, "t:32: the last row is cut off"));
  EXPECT_TRUE(
      notes(load_plain(table + "\nKey\nV,volt\n").diagnostics, "t:33: passed over 2 lines below"));
  EXPECT_TRUE(notes(load_plain(logged("t,a,y\nStation,7")).diagnostics, "t:2: not a row"));
  EXPECT_TRUE(notes(load_plain("A,1\nB,2\nC,3\nD,4\n" + table).diagnostics,
                    "t:1: passed over 4 lines above"));
  for (const char* damage : {"30,0.1\n", "Total,1,2\n", "Key\n", "Station,7\n"})
    EXPECT_TRUE(refuses([&] { load_plain(table + damage + "31,0.5,62\n"); }, "t:32: ")) << damage;
  EXPECT_TRUE(refuses([&] { load_plain(table + "30,0.1\n31,0.2\n"); }, "t:32: 2 cells"));
}

TEST_F(Instruments, AFooterIsFoundWhereverTheBatchesEnd) {
  const std::string row = "1.5,2,3\n";
  for (const std::size_t size : {(1U << 18) - 8, 5U << 16, (1U << 20) - 8}) {
    std::string text = "a,b,y\n";
    while (text.size() < size) text += row;
    EXPECT_EQ(load_plain(text + "Made by\nthe rig\n").train.rows, text.size() / row.size());
  }
}

TEST_F(Instruments, OrdinaryLastRowsStay) {
  const auto rows = [](const std::string& text) { return load_plain(text).train.rows; };
  const auto at_rest = [](int row) { return fmt::format("{},1", std::min(row % 7, 5)); };
  EXPECT_EQ(rows(csv("a,y", 28, at_rest)), 28U);
  EXPECT_EQ(rows("name,y\nAda,1\nBo,2\nAda,3\nBo,2\nMax,3\n"), 5U);
  const auto fixed = [](int row) { return fmt::format("{},{}.250", row % 9, row); };
  EXPECT_EQ(rows(csv("a,y", 200, fixed) + "1,200.250"), 201U);
  EXPECT_EQ(rows(csv("a,y", 200, fixed) + "1,20\n"), 201U);
  EXPECT_EQ(rows(csv("a,y", 200, fixed) + "1,20"), 200U);
}

TEST_F(Instruments, AShortHeaderIsAlignedOrAskedAbout) {
  const auto inputs = [](const std::string& text, Strings options = {}) {
    options.emplace_back("data.inputs=a");
    return elements(load_plain(text, options).train.inputs);
  };
  for (const char* text :
       {"\"a\" \"y\"\n\"7\" 1.5 3\n\"2\" 4.5 6\n", "a\ty\n1\t1.5\t3\n2\t4.5\t6\n",
        "\"a\",\"y\"\n\"Fiat\",1.5,3\n\"Volvo\",4.5,6\n", "time,a,y\n0.5,1.5,3,OK\n1.5,4.5,6,OK\n",
        "time a y\n2024-01-01 08:00 1.5 3\n2024-01-01 09:00 4.5 6\n",
        "a (V) y [m/s]\n1.5 3\n4.5 6\n"}) {
    const bool has_units = text[2] == '(';
    const Dataset data = load_plain(text, {has_units ? "data.inputs=a(V)" : "data.inputs=a",
                                           has_units ? "data.targets=y[m/s]" : "data.targets=y"});
    EXPECT_EQ(elements(data.train.inputs), (Numbers{1.5, 4.5})) << text;
    EXPECT_EQ(data.train.measured, (Numbers{3, 6})) << text;
  }
  const std::string doubtful = "a;y\n0.1;1.5;3\n0.2;4.5;6\n";
  EXPECT_TRUE(refuses([&] { inputs(doubtful); }, "Set data.row_names"));
  EXPECT_EQ(inputs(doubtful, {"data.row_names=true"}), (Numbers{1.5, 4.5}));
  EXPECT_EQ(inputs(doubtful, {"data.row_names=false"}), (Numbers{0.1, 0.2}));
  EXPECT_TRUE(refuses([&] { inputs("a,y\n1,2,5\n2,4,5\n"); }, "data.delimiter"));
}

TEST_F(Instruments, ATimeInPartsGivesItsInstant) {
  check([] {
    const auto instant = static_cast<std::time_t>(below(3'000'000'000));
    const std::string format = one_of({"%Y %m %d %H %M %S", "%y %m %d %T", "%Y %j %H %M %S",
                                       "%F %H %M %S", "%Y%m%d %T", "%G %V %u %T"});
    std::istringstream words(written(instant, format));
    const Strings cells(std::istream_iterator<std::string>(words), {});
    const std::string text = time_from_parts(cells, format[4] == 'j'   ? YearPart::day
                                                    : format[4] == 'V' ? YearPart::week
                                                                       : YearPart::month);
    RC_ASSERT(parse_time(text, {}).value_or(-1) == static_cast<double>(instant));
    RC_ASSERT(parse_time(date_text(static_cast<double>(instant) + 0.25), {}).value_or(-1) ==
              static_cast<double>(instant) + 0.25);
  });
  EXPECT_TRUE(
      refuses([] { load_plain("d,m,yr,a,y\n1,2,2024,1,2\n2,2,2024,1,2\n", {"data.time=d,m,yr"}); },
              R"(t:2: "1 2 2024" in column "d" is not a time)"));
}

TEST_F(Instruments, LocalTimesPassThroughTheRepeatedHour) {
  const auto series = [](std::time_t change, int step, int direction) {
    return csv("t,a,y", 4 * 3600 / step, [&](int row) {
      const std::time_t time = change + direction * (row * std::time_t{step} - 2L * 3600);
      return fmt::format("{},{},{}", written(time < change ? time : time - 3600, "%F %R"),
                         noise(row), row);
    });
  };
  const Strings options = {"data.time=t", "model.delays=0:1"};
  constexpr std::time_t autumn = 1'698'548'400;  // 2023-10-29 03:00
  for (const int step : {60, 900, 3600}) {
    const Dataset data = load_plain(series(autumn, step, 1), options);
    EXPECT_EQ(data.train.sequences.size(), 1U);
    EXPECT_EQ(data.train.rows, 4U * 3600 / step);
    EXPECT_EQ(ask(data.schema, series(autumn, step, 1)).sequences.size(), 1U);
  }
  EXPECT_EQ(load_plain(series(autumn, 900, -1), options).train.sequences.size(), 1U);
  for (const std::time_t other : {autumn + 9L * 3600, autumn - 100L * 86400})
    EXPECT_TRUE(refuses([&] { load_plain(series(other, 900, 1), options); }, "the same time as"));
}

TEST_F(Instruments, ArffInAnySpellingGivesItsValues) {
  check([] {
    const std::string end = one_of({"\n", "\r\n", " % a remark\n"}),
                      comma = one_of({",", " , ", "\t"});
    std::string text =
        one_of({"", "% It's made up\n\n"}) + one_of({"@relation r", "@RELATION 'a b'"}) + end +
        "@attribute 'flow rate' " + one_of({"numeric", "REAL", "integer [0,9]"}) + end +
        "@Attribute grade{0, 1,'it\\'s'}" + end + "@attribute\ty\treal" + end + "@DATA" + end;
    std::string table = "flow rate,grade,y\n";
    for (std::size_t rows = 3 + below(9); rows > 0; --rows) {
      const double a = any_number(), y = any_number();
      const std::size_t grade = below(4);
      const std::string word = Strings{"0", "1", "'it\\'s'", "?"}[grade];
      text += below(2)
                  ? fmt::format("{1}{0}{2}{0}{3}", comma, a, word, y)
                  : fmt::format("{{0 {}, {}2 {}}}", a, grade == 0 ? "" : "1 " + word + ", ", y);
      text += end;
      table += fmt::format("{},{},{}\n", a, Strings{"0", "1", "it's", ""}[grade], y);
    }
    RC_LOG() << text;
    const Dataset data = load_plain(text, {"data.inputs=1,2"});
    const Dataset clean = load_plain(table, {"data.inputs=1,2", "data.categorical=grade"});
    RC_ASSERT(data.schema == clean.schema);
    RC_ASSERT(elements(data.train.inputs) == elements(clean.train.inputs));
    try {
      for (const double input : elements(load_plain(damaged(text)).train.inputs))
        RC_ASSERT(std::isfinite(input));
    } catch (const InputError& error) {
      RC_ASSERT(std::string_view(error.what()).size() > 5U);
    }
  });
}

TEST_F(Instruments, BadArffNamesLineAndCause) {
  const std::string head =
      "@relation r\n@attribute a numeric\n@attribute y {0,1}\n@data\n1,0\n2,1\n";
  EXPECT_EQ(load_plain(head).schema.labels, (Strings{"0", "1"}));
  const std::vector<std::pair<std::string, std::string>> cases = {
      {head + "3\n4,1\n", "t:7: 1 value, but there are 2 attributes"},
      {head + "3,2\n", R"(t:7: "2" isn't among the values)"},
      {head + "x,1\n", R"(t:7: "x" in column "a")"},
      {head + "3,1,{2}\n", "t:7: the row has a weight"},
      {head + "{2 1}\n", "t:7: expected an attribute's number"},
      {"@relation r\n@attribute a relational\n", "t:2: the type \"relational\""},
      {"@relation r\n@attribute a real\n", "there is no @data line"}};
  for (const auto& bad : cases) EXPECT_TRUE(refuses([&] { load_plain(bad.first); }, bad.second));
}

}  // namespace
}  // namespace nnrun
