#include <algorithm>

#include "data/query.hpp"
#include "unit/data/data_test.hpp"

namespace nnrun {
namespace {

class LayoutTest : public DataTest {
 protected:
  static std::string with_rows(std::string text, std::string_view row, int count) {
    while (count-- > 0) text += row;
    return text;
  }

  static Asked ask(const Schema& schema, std::string_view text, Strings options = {}) {
    write("q", text);
    options.emplace_back("data.train=q");
    const Job job = make_job(overrides(options));
    return Asked(load_query(schema, {"q"}, {.measured_steps = 0}, job.data.table));
  }
};

TEST_F(LayoutTest, TheHeaderIsFoundAmongTitlesUnitsAndRules) {
  const auto below = [](const std::string& head, char delimiter = ',') {
    std::string rows = "1.5,2,3\n4,5,6\n7,8,9\n";
    std::ranges::replace(rows, ',', delimiter);
    return head + rows;
  };
  const Strings tables = {below("a b y\n[V] [A] [W]\n", ' '),
                          below("a b y\nV A W\n", ' '),
                          below("a b y\n---- ---- ----\n", ' '),
                          below("==== ==== ====\na b y\n(V) (A) (W)\n==== ==== ====\n", ' '),
                          below("Prediction of y\na b y\n", ' '),
                          below("Site,Hall,North\na,b,y\nV,A,W\n"),
                          below("TOA5,CR1000,Table1\na,b,y\nV,A,W\n,,Avg\n"),
                          below("# a,b,y\n# s,V,A\n"),
                          below("# a b y\n# --- --- ---\n", ' '),
                          below("# a,b,y\n[s],[V],[A]\n"),
                          below("### Run 1\n### Exported 5 March 2024\n# a b y\n", ' '),
                          "a,b,y\nV,A,W\n1.5,2,3\na,b,y\nV,A,W\n4,5,6\n7,8,9\n",
                          "time,a,b,y\n,,,kW\n08:00,1.5,2,3\n09:00,4,5,6\n10:00,7,8,9\n",
                          ",a,b,y\nunit,V,A,W\n0,1.5,2,3\n1,4,5,6\n2,7,8,9\n"};
  for (const std::string& text : tables) {
    SCOPED_TRACE(text);
    const Dataset data = load_plain(text);
    EXPECT_EQ(input_names(data), (Strings{"a", "b"}));
    EXPECT_EQ(elements(data.train.inputs), (Numbers{1.5, 2, 4, 5, 7, 8}));
    EXPECT_EQ(elements(ask(data.schema, text).inputs), elements(data.train.inputs));
  }
  for (const std::string& text : {tables[0], tables[2], tables[3]})
    EXPECT_EQ(load_plain(text, {"data.targets=3"}).schema.column_names(), (Strings{"a", "b", "y"}));
  EXPECT_EQ(load_plain(tables[1], {"data.targets=z", "data.train={file='t', columns={z='Y'}}"})
                .schema.column_names(),
            (Strings{"a", "b", "z"}));
}

TEST_F(LayoutTest, TheHeadMayOutnumberTheData) {
  const Schema schema = load_plain("a,b,y\n1,2,3\n4,5,6\n").schema;
  EXPECT_EQ(elements(ask(schema, "TOA5,Hall\na,b\nV,A\nAvg,Avg\n2,3\n").inputs), (Numbers{2, 3}));
  EXPECT_EQ(load_plain("c,y\nred,on\nblue,off\ngreen,on\n5,off\n").train.rows, 4U);
}

TEST_F(LayoutTest, ARowOfDataIsNotTakenForUnits) {
  const Schema labels =
      load_plain("a,b,y\nmany,more,1\n2,4,2\nmany,4,3\n2,more,4\n", {"data.categorical=a,b"})
          .schema;
  EXPECT_EQ(ask(labels, "a,b\nmany,more\nmany,more\n2,4\n").rows, 3U);
  const Schema numbers = load_plain("a,b,y\n1,2,3\n4,5,6\n").schema;
  EXPECT_EQ(ask(numbers, "a,b,batch\nNA,NA,A7\n1,2,17\n").rows, 2U);
  EXPECT_EQ(ask(numbers, "a,b\nV,A\n1,2\nNA,NA\n").rows, 2U);
  EXPECT_TRUE(refuses([&] { ask(numbers, "a,b\nERR,\n1,2\n3,4\n"); }, "q:2: \"ERR\""));
}

TEST_F(LayoutTest, AHeaderThatMayBeUnitsDrawsAWarning) {
  const std::string rows = "1,2\n3,4\n5,6\n";
  EXPECT_TRUE(
      warns(load_plain("Time,Age\ns,y\n" + rows).diagnostics, "t:1: not a row of the table"));
  EXPECT_FALSE(warns(load_plain("Export,\na,y\n" + rows).diagnostics, "not a row of the table"));
}

TEST_F(LayoutTest, ADamagedFirstRowIsNoHeaderUnlessItHasAWantedName) {
  EXPECT_TRUE(refuses([] { load_plain("ERR,5\n1,2\n3,4\n", {"data.targets=2"}); },
                      "t:1: this row mixes words and numbers"));
  EXPECT_TRUE(
      refuses([] { load_plain("ERR,2\n1,2\n3,4\n", {"data.targets='2'"}); }, "mixes words"));
  EXPECT_EQ(load_plain("x,2020\n1,2\n3,4\n", {"data.targets='2020'"}).train.measured,
            (Numbers{2, 4}));
  EXPECT_EQ(load_plain("0.5,2020,y\n1,2,3\n4,5,6\n").schema.column_names(),
            (Strings{"0.5", "2020", "y"}));
}

TEST_F(LayoutTest, UnitRowsCountLinesBelowTheHeader) {
  const std::string rows = "u,2\nv,4\nw,6\n";
  EXPECT_TRUE(refuses([&] { load_plain("a,y\n,kW\n" + rows); }, "data.unit_rows"));
  for (const char* head :
       {"a,y\n,kW\n", "a,y\n-,1\n", "a,y\n,\n", "Title\na,y\n\n", "\"a\n(V)\",y\n,kW\n"}) {
    const Dataset data = load_plain(head + rows, {"data.unit_rows=1"});
    EXPECT_EQ(data.train.measured, (Numbers{2, 4, 6})) << head;
    EXPECT_FALSE(warns(data.diagnostics, "passed over")) << head;
  }
  EXPECT_TRUE(refuses([] { load_plain("a,y\nV,W\n1,2\n3,4\n", {"data.unit_rows=0"}); }, "t:2: "));
  EXPECT_TRUE(refuses([] { load_plain("1,2\n3,4\n", {"data.unit_rows=1", "data.targets=2"}); },
                      "t has no header"));
  EXPECT_TRUE(refuses([&] { load_plain("a,y\n" + rows, {"data.unit_rows=3"}); }, "no rows below"));
}

TEST_F(LayoutTest, NoRowPassesForACommentUnremarked) {
  const std::string start = "a,b,y\n1,2,3\n4,5,6\n";
  EXPECT_TRUE(refuses([&] { load_plain(start + "########,8,9\n"); }, "t:4: \"########\""));
  for (const char* line : {"#7,8,9\n", "# 7,8,9\n", "#seven,8,9\n", "####,####,####\n"}) {
    EXPECT_TRUE(warns(load_plain(start + line).diagnostics, "in the shape of a row (line 4)"))
        << line;
    EXPECT_FALSE(warns(load_plain(start + line, {"data.comments=true"}).diagnostics, "comment"));
    EXPECT_TRUE(refuses([&] { load_plain(start + line, {"data.comments=false"}); }, "t:4: "));
  }
  for (const char* line : {"########\n", "# one, two, three\n", "# end\n"}) {
    const Dataset data = load_plain(line + start + line);
    EXPECT_EQ(data.train.measured, (Numbers{3, 6})) << line;
    EXPECT_FALSE(warns(data.diagnostics, "comment")) << line;
  }
  const Dataset blocks = load_plain("a b y\n1 2 3\n### Run 2\n# block 2\n4 5 6\n7 8 9\n");
  EXPECT_EQ(blocks.train.measured, (Numbers{3, 6, 9}));
  EXPECT_FALSE(warns(blocks.diagnostics, "comment"));
  EXPECT_EQ(load_plain("Export\nid,a,y\n,V,A\n#0,1,2\n#1,3,4\n#2,5,6\n#3,7,8\n").train.measured,
            (Numbers{2, 4, 6, 8}));
  const std::string rooms = "room,y\nhall,1\n# 2,2\n#3,3\nyard,4\n";
  EXPECT_TRUE(warns(load_plain(rooms).diagnostics, "in the shape of a row (line 3)"));
  EXPECT_EQ(load_plain(rooms, {"data.comments=false"}).train.measured, (Numbers{1, 2, 3, 4}));
  EXPECT_EQ(load_plain(rooms, {"data.comments=true"}).train.measured, (Numbers{1, 4}));
}

TEST_F(LayoutTest, OnlyColumnsOfNumbersShowTheDecimalMark) {
  EXPECT_TRUE(refuses([] { load_plain("release;y\nbeta;1.234\n2.1;998\ngamma;1.001\n"); },
                      "t:2: \"1.234\" may have decimals or thousands"));
}

TEST_F(LayoutTest, AColumnThatLooksMisreadIsAskedAbout) {
  const auto asks = [](std::string_view text, const Strings& options, std::string_view question) {
    return refuses([&] { load_plain(text, options); }, question);
  };
  const std::string as_decimals = R"(t:2: "1.234" in column "y" is read as 1.234, but may be 1234)";
  EXPECT_TRUE(asks("a\ty\n1\t1.234\n2\t998\n", {}, as_decimals));
  EXPECT_TRUE(asks("a;y\n1.5;1.234\n2;998\n", {}, as_decimals));
  EXPECT_TRUE(
      asks("a;b;y\n1,5;1;1.234\n2;2;2.345\n", {"data.ignore=a"}, "is read as 1234, but may be"));
  EXPECT_TRUE(asks("release,a,y\n1.2,1,\"1,000\"\n1.2,2,\"2,007\"\n", {"data.ignore=release"},
                   "is read as 1000, but may be 1;"));
  for (const char* plain :
       {"a\ty\n0.24\t1.125\n1\t2\n", "a\ty\n1\t1.234\n2\t2.345\n3\t0\n",
        "a\ty\n1\t1.234\n2\t998\n3\t0.5\n", "a;y\n1,5;1.234\n2;998\n", "a,y\n1,1.234\n2,998\n"})
    EXPECT_NO_THROW(load_plain(plain)) << plain;
  for (const char* key : {"data.decimal=.", "data.ignore=b"})
    EXPECT_NO_THROW(load_plain("a\tb\ty\n1\t1.234\t1\n2\t998\t2\n", {key}));
}

TEST_F(LayoutTest, TheFirstMarkMayComeAfterManyWholeNumbers) {
  const std::string start = with_rows("a;y\n", "1;2\n", 1500);
  for (const char* cells : {"1;2,5\n1;1.234\n", "1;2.5\n1;1,234\n"}) {
    const Numbers read = load_plain(with_rows(start, cells, 200'000)).train.measured;
    EXPECT_EQ(std::ranges::count(read, 2.5), 200'000);
    EXPECT_EQ(std::ranges::count(read, 1234), 200'000);
  }
  EXPECT_TRUE(refuses([&] { load_plain(start + "1;1.234\n"); }, "t:1502: \"1.234\" may have"));
  EXPECT_TRUE(refuses([&] { load_plain(start + "1;2.5\n1;2,5\n"); }, "t:1503: \"2,5\""));
}

TEST_F(LayoutTest, AQueryThatFitsOnlyWithTheOtherMarkIsRefused) {
  const Schema schema = load_plain("a;b;y\n900;0,5;1\n2.000;1,5;2\n").schema;
  const std::string doubtful = "a\tb\n1.234\t1\n";
  EXPECT_TRUE(refuses([&] { ask(schema, doubtful); },
                      "may be 1234, and only so does the column meet the training range"));
  EXPECT_TRUE(refuses([&] { ask(schema, "a\tb\n2.234\t1\n1.500\t1\n"); }, "data.decimal"));
  EXPECT_EQ(elements(ask(schema, "a\tb\n1.234\t0.5\n").inputs), (Numbers{1.234, 0.5}));
  EXPECT_EQ(elements(ask(schema, doubtful, {"data.decimal=,"}).inputs), (Numbers{1234, 1}));
  EXPECT_EQ(elements(ask(schema, doubtful, {"data.decimal=."}).inputs), (Numbers{1.234, 1}));
  EXPECT_TRUE(ask(schema, "a\tb\n1000\t1.234\n1000\t1\n").diagnostics.warnings.empty());
  EXPECT_TRUE(
      refuses([&] { ask(schema, "a\tb\n2.100\t1\n950\t1\n"); }, "is read as 2.1, but may be"));
}

}  // namespace
}  // namespace nnrun
