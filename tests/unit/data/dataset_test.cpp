#include <algorithm>
#include <cmath>
#include <nlohmann/json.hpp>

#include "data/query.hpp"
#include "unit/data/data_test.hpp"

namespace nnrun {
namespace {

using DatasetTest = DataTest;

/// The columns a and y.
std::string table(int rows, const auto& row_text) {
  std::string text = "a,y\n";
  for (int row = 0; row < rows; ++row) text += row_text(row) + "\n";
  return text;
}

std::string numbered_row(int row) { return fmt::format("{},{}", row * 0.1, row); }

TEST_F(DatasetTest, ScalesInF64AndRoundsOnce) {
  const std::string text = "a,c,y\n1000000001,5,10\n1000000003,5,30\n";
  const auto scaled = [&](const std::string& rule, std::optional<TargetRange> range = {}) {
    return load(text, {"data.validation=0", "data.test=0", "precision=f32", "data.scale=" + rule},
                range);
  };
  const Dataset data = scaled("standard");
  EXPECT_EQ(elements(data.train.inputs), (Numbers{-1, 0, 1, 0}));
  EXPECT_EQ(data.train.inputs.bytes().size(), 4 * sizeof(float));
  EXPECT_EQ(data.schema.targets[0].scaling.undo(data.train.targets.at(1, 0)), 30);
  EXPECT_TRUE(
      notes(data.diagnostics, "1 input with at most one value in the training rows: column \"c\""));
  EXPECT_LT(ask(data.schema, "a,c\n1,1e6\n").inputs.at(0, 1), 1e-20);
  EXPECT_EQ(elements(scaled("minmax").train.targets), (Numbers{-1, 1}));
  EXPECT_EQ(elements(scaled("standard", {{0.25, 0.75}}).train.targets), (Numbers{0.25, 0.75}));
  EXPECT_EQ(scaled("{inputs={divide=255}}").train.inputs.at(0, 1), static_cast<float>(5.0 / 255));
  EXPECT_TRUE(warns(scaled("none", {{0, 1}}).diagnostics, "outside the output layer's range"));

  const Dataset extreme =
      load_plain("a,y\n-1e-200,-1e200\n1e-200,1e200\n", {"data.scale=standard"});
  EXPECT_EQ(elements(extreme.train.inputs), elements(extreme.train.targets));
  EXPECT_TRUE(refuses([] { load_plain("a,y\n1,1\n\n1e39,2\n", {"precision=f32"}); },
                      "t:4: 1e+39 in column \"a\" is too large"));
}

TEST_F(DatasetTest, SplitsFollowSplitSeedAndHeldOutValuesChangeNothing) {
  const Dataset data = load(table(100, numbered_row));
  Numbers all = data.train.measured;
  for (const Split* split : {&data.validation, &data.test}) {
    EXPECT_EQ(split->rows, 15U);
    all.insert(all.end(), split->measured.begin(), split->measured.end());
  }
  std::ranges::sort(all);
  EXPECT_EQ(all, load_plain(table(100, numbered_row)).train.measured);
  EXPECT_EQ(load(table(100, numbered_row), {"seed=7"}).test.measured, data.test.measured);
  EXPECT_NE(load(table(100, numbered_row), {"data.split_seed=7"}).test.measured,
            data.test.measured);

  const Dataset changed = load(table(
      100, [&](int row) { return row == data.test.measured[0] ? "1e6,1e6" : numbered_row(row); }));
  EXPECT_EQ(changed.schema, data.schema);
  EXPECT_EQ(elements(changed.train.inputs), elements(data.train.inputs));
  EXPECT_TRUE(refuses([] { load(table(1, numbered_row), {"data.test=0.5"}); }, "too few"));
}

TEST_F(DatasetTest, EveryClassIsInEverySplitOfASortedFile) {
  const auto row = [](int i) {
    return fmt::format("{},{}", i, i < 200 ? "2" : i < 300 ? "10" : "03");
  };
  const Dataset data = load(table(320, row), {"train.loss=cross_entropy"});
  EXPECT_EQ(data.schema.labels, (Strings{"03", "10", "2"}));
  for (const Split* split : {&data.validation, &data.test}) {
    EXPECT_EQ(std::ranges::count(split->classes, 0), 3);
    EXPECT_EQ(std::ranges::count(split->classes, 1), 15);
    EXPECT_EQ(std::ranges::count(split->classes, 2), 30);
  }
  // The empty label is a word of the column, but of no row that is kept.
  EXPECT_EQ(load(table(320, row) + "1,\n", {"train.loss=cross_entropy"}).test.classes,
            data.test.classes);
  EXPECT_TRUE(warns(load(table(320, row)).diagnostics, "only 3 whole values"));
}

TEST_F(DatasetTest, SplitsByTimeAndHonoursOffsets) {
  const Strings options = {"data.time=t", "data.split=time", "data.test=0.25",
                           "data.validation=0.25"};
  const Dataset data = load(
      "t,a,y\n2024-10-27T02:30+01:00,1,3\n2024-10-27T02:00+02:00,2,1\n"
      "2024-10-27T02:30+02:00,3,2\n2024-10-27T03:00+01:00,4,4\n",
      options);
  EXPECT_EQ(data.validation.measured, Numbers{3});
  EXPECT_EQ(data.test.measured, Numbers{4});
  const std::string dates = "t,a,y\n1/2/2024,1,1\n2/1/2024,2,2\n";
  EXPECT_TRUE(refuses([&] { load(dates, options); },
                      "t:2: \"1/2/2024\" may have the day or the month first"));
  EXPECT_EQ(load(dates + "13/1/2024,3,3\n", options).test.measured, Numbers{1});
  EXPECT_EQ(load(dates + "1/13/2024,3,3\n", options).test.measured, Numbers{2});
}

TEST_F(DatasetTest, MissingCellsFollowTheRuleAndAreCounted) {
  const std::string text = "a,k,w,y,z\n1,u,2,1,NA\n?,v,1,2,2\n3,,0,3,3\n9,u,1,,NaN\n";
  const auto with = [&](const std::string& rule) {
    return load_plain(text, {"data.targets=y,z", "data.sample_weight=w", "data.missing=" + rule});
  };
  const Dataset dropped = with("drop");
  EXPECT_EQ(dropped.schema.inputs[1].categories, (Strings{"", "u"}));
  EXPECT_EQ(elements(dropped.train.inputs), (Numbers{1, 0, 1, 3, 1, 0}));
  EXPECT_EQ(elements(dropped.train.weights), (Numbers{2, 0}));
  EXPECT_TRUE(std::isnan(dropped.train.targets.at(0, 1)));
  EXPECT_EQ(dropped.train.missing_targets, 1U);
  EXPECT_TRUE(warns(dropped.diagnostics, "1 row without a target left out (t:5)"));
  EXPECT_TRUE(warns(dropped.diagnostics, "1 row with a missing input left out"));
  EXPECT_EQ(with("mean").train.inputs.at(1, 0), 2);
  EXPECT_TRUE(refuses([&] { with("error"); }, "a missing input (t:3, column \"a\")"));
  EXPECT_TRUE(refuses([] { load_plain("a,w,y\n1,-1,1\n", {"data.sample_weight=w"}); },
                      "t:2: the weight in column \"w\" is negative"));
}

TEST_F(DatasetTest, SourcesAreReadInOrderAndMatchedByName) {
  write("in [1]/a.csv", "Y,a\n2,20\n");
  write("in [1]/B.csv", "a,y\n10,1\n");
  const Dataset data =
      load_plain("a,y,u,v\n0,0,30,3\n",
                 {"data.train=in [1]/*.csv", "data.test={file='t', columns={a='u', y='v'}}"});
  EXPECT_EQ(elements(data.train.inputs), (Numbers{10, 20}));
  EXPECT_EQ(elements(data.test.inputs), Numbers{30});
  EXPECT_EQ(data.test.measured, Numbers{3});
  EXPECT_EQ(data.files.back().key, "data.test");

  const std::pair<const char*, const char*> mistakes[] = {
      {"data.test={file='t', columns={aa='y'}}", "stand for \"aa\", which isn't in use"},
      {"data.test=*.tsv", "no file matches *.tsv"},
      {"data.inputs=y", "\"y\" is already listed in data.targets"},
      {"data.ignore=a", "no column of t is left as an input"},
      {"data.targets=3", "there is no column 3"},
      {"data.split_seed=3", "no fraction of the training rows is held out"}};
  for (const auto& mistake : mistakes) {
    EXPECT_TRUE(refuses([&] { load_plain("a,y\n1,2\n", {mistake.first}); }, mistake.second));
  }
}

TEST_F(DatasetTest, SchemaRoundTripsAndIsCheckedOnReading) {
  const Schema schema = load_plain("t,a,k,y\n1,0.1,u,on\n2,1e-7,,off\n3,0.7,v,on\n",
                                   {"data.time=t", "data.scale=standard"})
                            .schema;
  const auto stored = nlohmann::json::parse(schema_to_json(schema).dump());
  EXPECT_EQ(schema_from_json(stored, "m"), schema);
  const std::pair<const char*, nlohmann::json> damage[] = {{"/task", "other"},
                                                           {"/inputs", 1},
                                                           {"/inputs/0/divisor", 0},
                                                           {"/inputs/0/mean", nullptr},
                                                           {"/inputs/0/name", "k"},
                                                           {"/labels/0", "z"},
                                                           {"/inputs/1/categories/0", 5},
                                                           {"/targets/0", 5}};
  for (const auto& [path, value] : damage) {
    nlohmann::json damaged = stored;
    damaged[nlohmann::json::json_pointer(path)] = value;
    EXPECT_TRUE(
        refuses([&] { schema_from_json(damaged, "m"); }, "m: the stored columns are damaged"))
        << path;
  }
}

TEST_F(DatasetTest, QueriesGetTheTrainingEncoding) {
  const Dataset data = load_plain("t,a,k,y\n1,0.1,u,1\n2,0.7,v,2\n",
                                  {"data.time=t", "data.scale=standard", "data.missing=drop"});
  const Numbers trained = elements(data.train.inputs);
  EXPECT_EQ(elements(ask(data.schema, "k;A\nu;0,1\nv;0,7\n").inputs), trained);
  EXPECT_EQ(elements(ask(data.schema, "a,b,k\n9,0.1,u\n9,0.7,v\n", {{"a", "b"}}).inputs), trained);
  EXPECT_EQ(elements(ask(data.schema, "0.1,u\n0.7,v\n").inputs), trained);
  EXPECT_TRUE(refuses([&] { ask(data.schema, "a,y\n1,1\n"); }, "q has no column \"k\""));

  const Asked query = ask(data.schema, "t,a,k\n1.0,NA,u\n02,50,w\n");
  EXPECT_EQ(query.is_predicted, (std::vector{false, true}));
  EXPECT_EQ(query.time.at(0).cells, (Strings{"1.0", "02"}));
  EXPECT_EQ(query.inputs.at(1, 1) + query.inputs.at(1, 2), 0);
  EXPECT_TRUE(warns(query.diagnostics, "far outside the training range, 0.1 to 0.7 (50 at q:3)"));
  EXPECT_TRUE(warns(query.diagnostics, "(\"w\" at q:3)"));

  const Schema single = load_plain("a,y\n1,1\n2,2\n", {"data.missing=drop"}).schema;
  EXPECT_EQ(ask(single, "a\n1,5\n\n2\n\n").is_predicted, (std::vector{true, false, true}));
  EXPECT_EQ(ask(single, "a\n1\n\"\"\n").is_predicted, (std::vector{true, false}));  // pandas
  EXPECT_EQ(elements(ask(single, "1.5\n2\n").inputs), (Numbers{1.5, 2}));
}

}  // namespace
}  // namespace nnrun
