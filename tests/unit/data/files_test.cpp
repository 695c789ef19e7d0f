#include <zlib.h>

#include <algorithm>
#include <cmath>
#include <numeric>

#include "base/memory.hpp"
#include "base/sha256.hpp"
#include "data/times.hpp"
#include "unit/data/data_test.hpp"

namespace nnrun {
namespace {

using namespace std::string_literals;
using FilesTest = DataTest;
using Cases = std::vector<std::pair<std::string, std::string>>;

std::string gzipped(std::string_view bytes) {
  gzFile file = gzopen("packed", "wb1");
  gzwrite(file, bytes.data(), static_cast<unsigned>(bytes.size()));
  gzclose(file);
  std::ifstream stream("packed", std::ios::binary);
  return {std::istreambuf_iterator<char>(stream), {}};
}

TEST_F(FilesTest, ACellThatIsNotUtf8IsWindows1252) {
  const std::string rows = ",y\n1,2,3\n4,6,5\n";
  // Beside UTF-8: a letter of Windows-1252, then an overlong form and a surrogate, which aren't
  // UTF-8.
  const Cases names = {{"K\xFChl \x80", "Kühl €"}, {"\xC0\xA9", "À©"}, {"\xED\xB0\xB0", "í°°"}};
  for (const auto& [bytes, name] : names) {
    const std::string text = fmt::format("Größe,{}{}", bytes, rows);
    EXPECT_EQ(load_plain(text).schema.column_names(), (Strings{"Größe", name, "y"}));
    EXPECT_TRUE(refuses([&] { load_plain(text, {"data.encoding=utf-8"}); }, "not UTF-8"));
  }
  EXPECT_TRUE(refuses([&] { load_plain("a,b\x81" + rows); }, "not UTF-8"));
}

TEST_F(FilesTest, EverySpellingOfATableGivesItsNumbers) {
  const std::string clean = "a,b,y\n1.5,-2,3\n1234.5,5,6\n";
  const Strings spellings = {clean,
                             "\uFEFFa,b,y\r\n1.5,-2,3\r\n1234.5,5,6",
                             "a\tb\ty\r1.5\t-2\t3\r1234.5\t5\t6\r",
                             "a;b;y\n1,5;-2;3\n1.234,5;5;6\n",
                             "a|b|y\n1.5|\u22122|+3\n1 234.5|5|6e0\n",
                             "  a   b \ty\n 1.5  -2 \t3 \n1234.5 5 6\n\n",
                             "\"a\",\"b\",\"y\"\n\"1.5\",\"-2\",\"3\"\n\"1,234.5\",\"5\",\"6\"\n",
                             "a, b, Y ,\n\n1.5, -2, 3,\n,,,\n1234.5, 5, 6,\n",
                             "Meter export, June\n\n" + clean,
                             "Export,,\n,,\na,b,y\nkW,kW,V\n1.5,-2,3\n1234.5,5,6\n",
                             "# by hand\na,b,y\n1.5,-2,3\n#9,9,9\n1234.5,5,6\n# end\n",
                             "# a b y\n1.5 -2 3\n1234.5 5 6\n",
                             ",a,b,y\n0,1.5,-2,3\n1,1234.5,5,6\n",
                             "when,a,b,y\n2024-01-01 10:00,1.5,-2,3\n2024-01-01 11:00,1234.5,5,6\n",
                             "a,b,y\n1.5,-2,3\na,b,y\n1234.5,5,6\n",
                             utf16(clean, false),
                             utf16(clean, true).substr(2),
                             gzipped(clean),
                             gzipped(clean.substr(0, 9)) + gzipped(clean.substr(9))};
  for (const std::string& text : spellings) {
    SCOPED_TRACE(text);
    const Dataset data = load_plain(text);
    EXPECT_EQ(elements(data.train.inputs), (Numbers{1.5, -2, 1234.5, 5}));
    EXPECT_EQ(data.train.measured, (Numbers{3, 6}));
    EXPECT_EQ(data.schema.column_names(), (Strings{"a", "b", "y"}));
    EXPECT_EQ(data.files.at(0).sha256, Sha256().add(text).finish());
  }
  for (const char* text : {"1.5,-2,3\n1234.5,5,6\n", "1,5 -2 3\n1234,5 5 6\n"}) {
    EXPECT_EQ(elements(load_plain(text, {"data.targets=3"}).train.inputs),
              (Numbers{1.5, -2, 1234.5, 5}));
  }
}

TEST_F(FilesTest, TextKeepsItsQuotesLineBreaksAndAccents) {
  const Dataset data = load_plain(
      "a,y\n1,\"x, \"\"y\"\"\"\n2,\"two\nlines\"\n3,K\xFC"
      "che\n4,#4\n");
  EXPECT_EQ(data.schema.labels, (Strings{"#4", "Küche", "two\nlines", "x, \"y\""}));
  EXPECT_EQ(load_plain("c,y\n#f00,1\n#0f0,2\n").schema.inputs[0].categories,
            (Strings{"#0f0", "#f00"}));
  EXPECT_EQ(load_plain("c,y\nred,1\n#0f0,2\nblue,3\n").train.rows, 3U);
}

TEST_F(FilesTest, OneTextHasOneSpelling) {
  const Dataset data =
      load_plain("GRO\u0308SSE,y\nKu\u0308che,1\nKüche,2\n", {"data.inputs=Größe"});
  EXPECT_EQ(data.schema.inputs[0].categories, Strings{"Küche"});
  for (const char* other : {"Hall", "hall.", "\uFF48all"}) {
    EXPECT_EQ(load_plain("a,y\nhall,1\nattic,3\n"s + other + ",2\n").schema.inputs[0].categories,
              (Strings{"attic", "hall"}));
  }
}

TEST_F(FilesTest, BadFilesNameLineAndCause) {
  const std::string start = "a,b,y\n1.5,2,3\n4.5,5,6\n";
  const Cases cases = {
      {start + "7,oops,9\n", "t:4: \"oops\" in column \"b\" is not a number"},
      {"a,b,y\noops,2,3\n4,5,6\n7,8,9\n", "t:2: \"oops\""},
      {"a,y\noops,on\n4,off\n7,on\n", "t:2: \"oops\""},
      {start + "#DIV/0!,8,9\n", "t:4: \"#DIV/0!\""},
      {start + "7,1e999,9\n", "t:4: \"1e999\" in column \"b\" is not a finite number"},
      {start + "7,\"8,5\",9\n", "t:4: \"8,5\" in column \"b\" doesn't have the decimal mark"},
      {start + "7,8\n1,2,3\n", "t:4: 2 cells, but the table has 3 columns"},
      {start + "7,8,9,10\n", "t:4: 4 cells"},
      {start + "7,\"8,9\n1,2,3\n", "t:4: a quote is never closed"},
      {start + "7,\0,9\n"s, "t:4: this is not text"},
      {"a,y\n\"one\ntwo\",1\nx,2\nx,inf\n", "t:5: \"inf\""},
      {"a,y\n5%,1\n6%,2\n", "t:2: \"5%\""},
      {"a,y\n1,5,2,5\n3,5,4,5\n", "t:1: 2 cells, but the rows below have 4"},
      {"a;y\n1,234;2\n", "t:2: \"1,234\" may have decimals or thousands; set data.decimal"},
      {"#REF!,x,2.5\n1,2,3\n4,5,6\n", "t:1: this row mixes words and numbers"},
      {"a,a,y\n1,2,3\n", "columns 1 and 2 are both named \"a\""},
      {"a,yy\n1,2\n", "t has no column \"y\"; known: a, yy"},
      {"a,b,y\n", "t:1: there are no rows below this line"},
      {"", "t: the file is empty"},
      {"PK\x03\x04", "t: the zip archive is damaged"},
      {gzipped(start).substr(0, 20), "t: the packed data is cut short"},
      {npy("<c8", "1,", "12345678"), "the elements are complex numbers"},
      {npy("<f4", "9999999999, 9999999999", ""), "the file is cut short"},
      {npy("|u1", "1, 5000000", std::string(5'000'000, '1')), "the array is too large"}};
  for (const auto& bad : cases) EXPECT_TRUE(refuses([&] { load_plain(bad.first); }, bad.second));
}

TEST_F(FilesTest, WhatIsPastALimitIsRefused) {
  const std::string start = "a,y\n" + std::string(40, '\n') + "u,1\nv,2\nw,3\n";
  std::string words = start, shape;
  for (int i = 0; i < 100'000; ++i) words += fmt::format("w{},1\n", i);
  for (int axis = 0; axis < 65; ++axis) shape += "1,";
  const Cases cases = {
      {start + '"' + std::string(65 << 20, 'x'), "t:45: the row is longer than 64 MiB"},
      {start + std::string(1 << 22, ',') + '\n', "t:45: the row has over 4,194,304 cells"},
      {words, "t:100042: column \"a\" has more than 100000 different texts"},
      {npy("|u1", shape, "1"), "more than 64 axes"}};
  for (const auto& bad : cases)
    EXPECT_TRUE(refuses([&] { load_plain(bad.first, {"data.inputs=1"}); }, bad.second));
}

TEST_F(FilesTest, DecimalCommasBesideTextAreNotDelimiters) {
  const auto table = [](std::string text, std::string_view row) {
    for (int count = 0; count < 200; ++count) text += row;
    return text;
  };
  const auto target = [](const std::string& text, const char* targets) {
    return load_plain(text, {targets}).train.targets.at(0, 0);
  };
  for (const char delimiter : {';', '\t', '|', ' '}) {
    const auto with = [&](std::string text) {
      std::ranges::replace(text, ';', delimiter);
      return text;
    };
    SCOPED_TRACE(delimiter);
    EXPECT_EQ(target(with(table("city;shop;y\n", "c;s;7,25\nd;t;1,5\n")), "data.targets=y"), 7.25);
    EXPECT_EQ(target(with(table("a;b;c;y\n", "94,65;on;north;8,5\n2,1;off;south;3,5\n")),
                     "data.targets=4"),
              8.5);
  }
  EXPECT_EQ(target(table("", "c;s;7,25\nd;t;1,5\n"), "data.targets=3"), 7.25);
  EXPECT_EQ(target(table("name,y\n", "shop 1,5\nshop 2,6\n"), "data.targets=y"), 5);
}

TEST_F(FilesTest, BlanksInsideCellsAreNotDelimiters) {
  const auto target = [](std::string text, std::string_view rows, char delimiter,
                         const char* targets) {
    for (int count = 0; count < 100; ++count) text += rows;
    std::ranges::replace(text, ';', delimiter);
    return load_plain(text, {targets, "data.inputs=2"}).train.targets.at(0, 0);
  };
  const std::string_view timed = "2024-03-13 08:00:00;on;x;u;7.25\n2024-03-13 09:00:00;off;z;v;2\n";
  for (const char delimiter : {'\t', ';', '|', ','}) {
    SCOPED_TRACE(delimiter);
    EXPECT_EQ(target("time;a;b;c;y\n", timed, delimiter, "data.targets=y"), 7.25);
    EXPECT_EQ(
        target("y;a;b;room\n", "7.25;on;x;Room 12\n2;off;z;Room 14\n", delimiter, "data.targets=y"),
        7.25);
  }
  EXPECT_EQ(target("", timed, '\t', "data.targets=5"), 7.25);
  EXPECT_EQ(target("", "1 2;7.25\n3 4;5\n", '\t', "data.targets=3"), 7.25);
  EXPECT_EQ(target("a b;y\n", "1 2;7.25\n3 4;5\n", '\t', "data.targets=y"), 7.25);
}

TEST_F(FilesTest, KeysSettleWhatIsAmbiguous) {
  const auto first = [](const Dataset& data) { return data.train.inputs.at(0, 0); };
  EXPECT_EQ(first(load_plain("a;y\n1,234;2\n", {"data.decimal=,"})), 1.234);
  EXPECT_EQ(first(load_plain("a;y\n1,234;2\n", {"data.decimal=."})), 1234);
  EXPECT_EQ(first(load_plain("10,20\n1,2\n", {"data.header=true", "data.targets='20'"})), 1);
  EXPECT_EQ(first(load_plain("7,8\n\"\na:y\n1:2\n", {"data.skip_rows=2", "data.delimiter=:"})), 1);
  EXPECT_TRUE(warns(load_plain("0,1,2\n5,6,7\n", {"data.targets=3"}).diagnostics, "data.header"));
}

TEST_F(FilesTest, RowsSurviveEveryBufferBoundary) {
  std::string text = "a,t,y\r\n";
  Numbers expected;
  for (int row = 0; row < 120'000; ++row) {
    // Bytes first, then f32, then f64: the store widens twice.
    expected.push_back(row < 50'000 ? row % 256 : row < 90'000 ? row + 0.5 : row + 0.1);
    text += fmt::format("{},\"x\r\ny\",{}\r\n", row, expected.back());
  }
  EXPECT_EQ(load_plain(gzipped(text)).train.measured, expected);
  EXPECT_TRUE(refuses([&] { load_plain(utf16(text + "x,x,1.5", false)); }, "t:240002: \"x\""));
}

TEST_F(FilesTest, SkippedLinesMayEndAnywhereInAPieceOfTheFile) {
  const std::string title = std::string((1 << 20) - 3, 'x') + "\n";
  EXPECT_EQ(load_plain(title + "a,y\n1,2\n", {"data.skip_rows=1"}).train.measured, Numbers{2});
}

TEST_F(FilesTest, LargeDataIsScaledOnSeveralThreadsWithTheSameMessages) {
  constexpr std::size_t rows = 11'000, width = 200;
  std::string numbers, text;
  for (std::size_t i = 0; i < width; ++i) numbers += i == 0 ? ",0.1234567890123" : ",1";
  for (std::size_t row = 0; row < rows; ++row) text += fmt::format("{},u{}\n", row, numbers);
  write("u", "0,v" + numbers + "\n" + text + "0,w" + numbers + "\n");
  const Dataset data = load_plain("-1,u" + numbers, {"data.targets=1", "data.test=u"});
  EXPECT_TRUE(warns(data.diagnostics, "2 rows with a category that no training row has"));
  EXPECT_TRUE(warns(data.diagnostics, "(the first: \"v\" at u:1)"));
  EXPECT_EQ(std::ranges::count(elements(data.test.inputs), 1), (rows + 2) * width - 2);
}

TEST_F(FilesTest, ArraysOfAnyTypeOrderAndLayout) {
  write("y", "\0\0\x08\1\0\0\0\2\7\3"s);
  const auto load_x = [](const std::string& bytes) {
    return load_plain(bytes,
                      {"data.train={x='t', y='y'}", "data.targets=y1", "data.task=classification"});
  };
  const Strings arrays = {npy("|u1", "2, 2", "\1\2\3\4"),
                          npy("|i1", "2, 1, 2", "\1\3\2\4", true),
                          npy(">i2", "2, 2", "\0\1\0\2\0\3\0\4"s),
                          npy("<f2", "2, 2", "\0\x3C\0\x40\0\x42\0\x44"s),
                          npy(">f4", "2, 2", "\x3F\x80\0\0\x40\0\0\0\x40\x40\0\0\x40\x80\0\0"s),
                          gzipped("\0\0\x0B\2\0\0\0\2\0\0\0\2\0\1\0\2\0\3\0\4"s)};
  for (const std::string& bytes : arrays) {
    const Dataset data = load_x(bytes);
    EXPECT_EQ(elements(data.train.inputs), (Numbers{1, 2, 3, 4}));
    EXPECT_EQ(data.schema.labels, (Strings{"3", "7"}));
    EXPECT_EQ(data.train.classes, (std::vector{1, 0}));
  }
  EXPECT_EQ(elements(load_x(npy("|u1", "2, 2, 2", "\1\5\3\7\2\6\4\x08", true)).train.inputs),
            (Numbers{1, 2, 3, 4, 5, 6, 7, 8}));
  const Cases cases = {{npy("|u1", "2, 2", "\1\2\3"), "t: the file is cut short"},
                       {npy("|u1", "2,", "\1\2\3"), "t: there is more data"},
                       {npy("|u1", "3,", "\1\2\3"), "t is 3 and y is 2: they differ"},
                       {npy("<f2", "2,", "\0\0\0\x7C"s), "t: row 2: x1 is infinite"}};
  for (const auto& bad : cases) EXPECT_TRUE(refuses([&] { load_x(bad.first); }, bad.second));
}

TEST_F(FilesTest, AMappedArrayGivesTheRowsOfOneThatIsRead) {
  constexpr std::size_t rows = 4100, width = 1024;
  Numbers numbers(rows * width);
  for (std::size_t i = 0; i < numbers.size(); ++i) numbers[i] = static_cast<double>(i % 1009);
  numbers[5] = NAN;
  const std::string bytes(reinterpret_cast<const char*>(numbers.data()), 8 * numbers.size());
  write("y", npy("<f8", "4100,", bytes.substr(80, 8 * rows)));
  const Strings options = {"data.train={x='t', y='y'}", "data.targets=y1", "data.ignore=x2"};
  for (const bool fortran : {false, true}) {
    const std::string file = npy("<f8", "4100, 1024", bytes, fortran);
    const Dataset held = load(gzipped(file), options), mapped = load(file, options);
    ASSERT_TRUE(held.train.inputs.is_held() && !mapped.train.inputs.is_held());
    EXPECT_EQ(mapped.schema, held.schema);
    for (const auto split : {&Dataset::train, &Dataset::validation, &Dataset::test}) {
      std::vector<std::int32_t> all((held.*split).rows);
      std::iota(all.begin(), all.end(), 0);
      std::vector<std::byte> made((held.*split).inputs.bytes().size());
      (mapped.*split).inputs.gather_rows(all, made.data());
      EXPECT_TRUE(std::ranges::equal(made, (held.*split).inputs.bytes()));
    }
    const std::vector<std::int32_t> picked = {2000, 7, 8, 7, 0};
    std::vector<std::byte> got(picked.size() * held.train.inputs.row_size()), expected = got;
    mapped.train.inputs.gather_rows(picked, got.data());
    held.train.inputs.gather_rows(picked, expected.data());
    EXPECT_TRUE(got == expected);
    write("t", "shorter");
    EXPECT_TRUE(refuses([&] { mapped.train.inputs.gather_rows(picked, got.data()); },
                        "t: the file was written to"));
  }
}

TEST_F(FilesTest, MemoryIsTheLeastThatAnyLimitLeaves) {
  write("proc/meminfo", "MemTotal: 900 kB\nMemAvailable:   800 kB\n");
  write("proc/self/cgroup", "4:memory:/job\n0::/a/b\n");
  write("sys/fs/cgroup/a/b/memory.max", "max\n");
  EXPECT_EQ(memory_left("."), 800U << 10);
  write("sys/fs/cgroup/a/memory.max", "5000\n");
  write("sys/fs/cgroup/a/memory.stat", "anon_thp 1\nanon 1000\nfile 3000\n");
  EXPECT_EQ(memory_left("."), 4000U);
  write("sys/fs/cgroup/memory/memory.limit_in_bytes", "300\n");
  EXPECT_EQ(memory_left("."), 300U);
}

TEST(Times, UsualSpellingsGiveOneInstant) {
  for (const char* text :
       {"2024-03-05T14:30:00Z", "2024-03-05 14:30", "2024/3/5 15:30:00.000+01:00",
        "2024-03-05T09:00:00-0530", "05.03.2024 14:30", "5/3/24 2:30 PM", "5-Mar-2024 14:30:00 UTC",
        "20240305T143000Z", "20240305T1530+01:00", "20240305T14:30:00",
        "Tue, 05 Mar 2024 14:30:00 GMT", "March 5th, 2024, 2:30 pm"}) {
    EXPECT_EQ(parse_time(text, DateOrder::day_first), 1709649000) << text;
  }
  EXPECT_EQ(parse_time("3/5/2024 14:30", DateOrder::month_first), 1709649000);
  EXPECT_EQ(parse_time("12:00:01.25 am", DateOrder::automatic), 1.25);
  for (const char* text : {"2023-02-29", "25:00", "1.5", "18-25", "May", "2024-01-01 noon",
                           "1.300.2020", "20240305", "20240305T", "20240305T143", "1430", ""}) {
    EXPECT_FALSE(is_date_or_time(text)) << text;
  }
}

TEST(Times, AnOffsetIsNotTakenForTheClock) {
  RecentTime recent;
  recent.remember("20241027T023000+02:00");
  EXPECT_TRUE(std::isnan(recent.step_to("20241027T023000+01:00")));
  recent.remember("2024-10-27T02:30+02:00");
  EXPECT_EQ(recent.step_to("2024-10-27T02:45+02:00"), 900);
}

TEST_F(FilesTest, RealTablesLoadAsTheyAre) {
  const std::string folder = NNRUN_REAL_DATA;
  if (!std::filesystem::exists(folder)) GTEST_SKIP() << "there is no folder " << folder;
  const struct {
    std::string file, target;
    std::size_t rows, inputs;
  } tables[] = {{"cascaded_tanks.csv", "yEst", 1024, 4},
                {"concrete.txt", "9", 1030, 8},
                {"energy.txt", "9", 768, 8},
                {"winequality-red.csv", "quality", 1599, 11},
                {"penguins.csv", "species", 344, 7},
                {"penguins_raw.csv", "Species", 344, 14},
                {"household_power.txt", "Voltage", 40959, 6},
                {"ukdale_2013-0?.csv.gz", "Kettle", 87840, 4}};
  for (const auto& [file, target, rows, inputs] : tables) {
    const Dataset data =
        load_plain("", {fmt::format("data.train={}/{}", folder, file), "data.targets=" + target});
    EXPECT_EQ(data.train.rows, rows) << file;
    EXPECT_EQ(data.schema.inputs.size(), inputs) << file;
  }
}

}  // namespace
}  // namespace nnrun
