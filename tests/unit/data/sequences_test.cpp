#include <algorithm>
#include <cmath>
#include <nlohmann/json.hpp>
#include <set>

#include "data/query.hpp"
#include "unit/data/data_test.hpp"

namespace nnrun {
namespace {

using Sequences = std::vector<Sequence>;
using Rows = std::vector<std::size_t>;

class SequencesTest : public DataTest {
 protected:
  static Dataset load_steps(std::string_view bytes, Strings options = {}) {
    options.insert(options.begin(), "model.cell=gru");
    return load_plain(bytes, options);
  }

  static Dataset split_steps(std::string_view bytes, Strings options = {}) {
    options.insert(options.begin(), {"model.cell=gru", "data.sequence=s", "data.scale=none"});
    return load(bytes, options);
  }

  /// Interleaved sequences. The input a is 100 x the sequence + the step; y is a third "p".
  static std::string runs(int count, int steps, bool with_labels = false) {
    std::string text = "s,a,y\n";
    for (int row = 0; row < count * steps; ++row) {
      const int run = row % count;
      const char* target = !with_labels ? "1" : run % 3 == 0 ? "p" : "q";
      text += fmt::format("r{},{},{}\n", run, 100 * run + row / count, target);
    }
    return text;
  }
};

Numbers with_gaps_as_minus_one(Numbers numbers) {
  std::ranges::replace_if(numbers, [](double value) { return std::isnan(value); }, -1);
  return numbers;
}

TEST_F(SequencesTest, ComeFromColumnsFilesAndGaps) {
  const Dataset mixed = load_steps("s,a,y\nb,1,5\na,2,6\nb,3,7\n", {"data.sequence=s"});
  EXPECT_EQ(elements(mixed.train.inputs), (Numbers{1, 3, 2}));
  EXPECT_EQ(mixed.train.measured, (Numbers{5, 7, 6}));
  EXPECT_EQ(mixed.train.sequences, (Sequences{{0, 2}, {2, 1}}));
  EXPECT_EQ(mixed.diagnostics.notes.back(),
            "2 training, 0 validation and 0 test sequences of 1 to 2 steps");
  EXPECT_EQ(mixed.windows, mixed.train.sequences);

  write("u", "s,a,y\nb,4,8\n");
  EXPECT_EQ(
      load_steps("s,a,y\nb,1,5\nb,2,6\n", {"data.train=t,u", "data.sequence=s"}).train.sequences,
      (Sequences{{0, 2}, {2, 1}}));

  const std::string timed = "t,a,y\n0.2,1,1\n0.3,2,1\n0.4,3,1\n0.6,4,1\n0.7,5,1\n";
  EXPECT_EQ(load_steps(timed, {"data.time=t", "data.max_hole=0"}).train.sequences,
            (Sequences{{0, 3}, {3, 2}}));
  EXPECT_EQ(load_steps(timed, {"data.time=t", "data.max_gap=0.1"}).train.sequences.size(), 2U);
  EXPECT_EQ(load_steps(timed, {"data.time=t", "data.max_gap=0.2"}).train.sequences.size(), 1U);
  EXPECT_TRUE(load_plain(timed, {"data.time=t"}).train.sequences.empty());
  EXPECT_TRUE(refuses([&] { load_steps(timed, {"data.max_gap=2"}); }, "there is no data.time"));
}

TEST_F(SequencesTest, TimeMustNotRepeatOrTurn) {
  const auto clocks_go_back = [](std::string_view summer, std::string_view winter) {
    return fmt::format(
        "t,a,y\n2024-10-27 02:00{0},1,1\n2024-10-27 02:30{0},2,1\n2024-10-27 02:00{1},3,1\n",
        summer, winter);
  };
  EXPECT_EQ(load_steps(clocks_go_back("+02:00", "+01:00"), {"data.time=t"}).train.sequences,
            (Sequences{{0, 3}}));
  EXPECT_TRUE(
      refuses([&] { load_steps("t,a,y\n02:00,1,1\n02:30,2,1\n02:00,3,1\n", {"data.time=t"}); },
              "t:4: the same time as at t:2"));
  const std::string back = "s,t,a,y\na,2,1,1\nb,1,2,1\na,1,3,1\na,3,4,1\n";
  EXPECT_TRUE(refuses([&] { load_steps(back, {"data.time=t", "data.sequence=s"}); },
                      "t:4: the time is earlier than at t:2"));
  EXPECT_TRUE(refuses([] { load_steps("s,a,y\n1,1,1\n,2,1\n", {"data.sequence=s"}); },
                      "t:3: column \"s\" has no value"));
}

TEST_F(SequencesTest, ADroppedRowEndsOneAndAMissingTargetStays) {
  const std::string text = "t,a,y\n1,1,5\n2,2,\n3,NA,7\n4,4,8\n,NA,9\n6,6,3\n";
  const Dataset data = load_steps(text, {"data.time=t", "data.missing=drop"});
  EXPECT_EQ(data.train.sequences, (Sequences{{0, 2}, {2, 1}, {3, 1}}));
  EXPECT_EQ(with_gaps_as_minus_one(elements(data.train.targets)), (Numbers{5, -1, 8, 3}));
  EXPECT_EQ(data.train.missing_targets, 1U);
  EXPECT_TRUE(warns(data.diagnostics, "2 rows with a missing input left out"));
  EXPECT_TRUE(warns(data.diagnostics, "1 row without a target, stepped through"));
  EXPECT_EQ(load_steps(text, {"data.ignore=t", "data.missing=mean"}).train.sequences,
            (Sequences{{0, 6}}));

  const Dataset classes = load_steps("a,y\n1,q\n2,\n3,p\n");
  EXPECT_EQ(classes.schema.labels, (Strings{"p", "q"}));
  EXPECT_EQ(classes.train.classes, (std::vector{1, -1, 0}));
}

TEST_F(SequencesTest, OnePredictionStandsInTheLastRow) {
  const Strings last = {"data.sequence=s", "model.readout=last", "data.scale=minmax",
                        "data.missing=drop"};
  const Dataset data = load_steps("s,a,y\n1,1,4\n1,2,4\n2,3,\n2,NA,\n2,5,\n2,6,8\n3,7,\n", last);
  EXPECT_EQ(data.train.sequences, (Sequences{{0, 2}, {2, 1}, {3, 2}}));
  EXPECT_EQ(with_gaps_as_minus_one(data.train.measured), (Numbers{-1, 4, 8, -1, 8}));
  EXPECT_EQ(data.schema.inputs[0].high, 6);
  EXPECT_TRUE(warns(data.diagnostics, "1 sequence without a target left out (t:8)"));
  EXPECT_TRUE(refuses([&] { load_steps("s,a,y\n1,1,p\n2,2,q\n1,3,q\n", last); },
                      "t:4: column \"y\" has \"q\", but \"p\" at t:2"));
}

TEST_F(SequencesTest, ManyAreHeldOutWhole) {
  const Dataset data = split_steps(runs(30, 4, true),
                                   {"model.readout=mean", "data.test=0.2", "data.validation=0.1"});
  std::set<double> seen;
  for (const auto& [split, count] :
       {std::pair(&data.train, 21), {&data.validation, 3}, {&data.test, 6}}) {
    EXPECT_EQ(std::ssize(split->sequences), count);
    EXPECT_EQ(std::ranges::count(split->classes, 0), count / 3);
    for (const Sequence sequence : split->sequences) {
      const double start = split->inputs.at(sequence.first, 0);
      EXPECT_TRUE(seen.insert(start).second);
      EXPECT_EQ(split->inputs.at(sequence.last(), 0), start + 3);
    }
  }
  EXPECT_EQ(split_steps(runs(20, 4)).test.sequences.size(), 3U);
  const Dataset rows = split_steps(runs(5, 4), {"model.cell=dense", "data.split=sequences"});
  ASSERT_EQ(rows.test.rows, 4U);
  EXPECT_EQ(rows.test.inputs.at(3, 0), rows.test.inputs.at(0, 0) + 3);
  EXPECT_TRUE(refuses([] { split_steps(runs(1, 9), {"data.split=sequences", "data.test=0.2"}); },
                      "1 sequence: too few"));
}

TEST_F(SequencesTest, FewAreHeldOutAtTheEnd) {
  const Dataset data = split_steps(runs(2, 10));
  EXPECT_EQ(data.train.sequences, (Sequences{{0, 10}, {10, 4}}));
  EXPECT_EQ(elements(data.validation.inputs), (Numbers{100, 101, 102, 103, 104, 105, 106}));
  EXPECT_EQ(with_gaps_as_minus_one(data.validation.measured), (Numbers{-1, -1, -1, -1, 1, 1, 1}));
  EXPECT_EQ(data.test.own_rows, 3U);
  EXPECT_EQ(data.schema.inputs[0].high, 103);
  EXPECT_EQ(split_steps(runs(1, 20) + "r0,20,\nr0,21,\n").test.own_rows, 5U);
  EXPECT_TRUE(refuses([] { split_steps(runs(2, 10), {"model.warmup=7"}); },
                      "no validation sequence has a target after the warm-up of 7 steps"));
  EXPECT_TRUE(
      refuses([] { split_steps(runs(2, 10), {"data.score_from=11"}); }, "no test sequence"));
}

TEST_F(SequencesTest, WindowsCoverEveryRow) {
  const auto cut = [](const std::string& option) {
    return load_steps(runs(1, 10) + "x,1,1\nx,2,1\n",
                      {"data.sequence=s", "train.window=4", option});
  };
  EXPECT_EQ(cut("seed=1").windows, (Sequences{{0, 4}, {4, 4}, {6, 4}, {10, 2}}));
  EXPECT_EQ(cut("model.warmup=1").windows, (Sequences{{0, 4}, {3, 4}, {6, 4}, {10, 2}}));
  EXPECT_EQ(cut("train.stride=2").windows.size(), 5U);
  EXPECT_TRUE(
      warns(cut("model.warmup=2").diagnostics, "1 training sequence no longer than the warm-up"));
  EXPECT_TRUE(refuses([&] { cut("train.stride=5"); }, "would leave rows out"));
  EXPECT_TRUE(refuses([&] { cut("model.warmup=4"); }, "nothing to learn from"));
}

TEST_F(SequencesTest, CustomNetworksGetTheirColumns) {
  write("t", "a,k,b,y,z\n1,u,2,0,10\n3,v,4,1,30\n");
  Job job =
      make_job(overrides({"data.train=t", "data.validation=0", "data.test=0", "inputs.q=a",
                          "inputs.p=k,b", "layers.a={ size = 1, from = { p = 0 }, targets = 'z' }",
                          "layers.b={ size = 1, from = { q = 0 } }",
                          "layers.c={ size = 1, from = { b = 0 }, targets = 'y' }"}));
  const Dataset data = load_dataset(job, {TargetRange{0, 1}, std::nullopt, std::nullopt});
  EXPECT_EQ(elements(data.train.inputs), (Numbers{1, 0, -1, -1, 0, 1, 1, 1}));
  EXPECT_EQ(elements(data.train.targets), (Numbers{0, -1, 1, 1}));
  Rows ranges;
  for (const auto* list : {&data.input_ranges, &data.output_ranges}) {
    for (const ColumnRange range : *list) ranges.insert(ranges.end(), {range.first, range.width});
  }
  EXPECT_EQ(ranges, (Rows{0, 3, 3, 1, 0, 1, 1, 0, 1, 1}));
}

TEST_F(SequencesTest, QueriesKnowTheWayBack) {
  Schema schema = load_steps("s,t,a,y\n1,1,1,1\n1,2,2,2\n",
                             {"data.sequence=s", "data.time=t", "data.missing=drop"})
                      .schema;
  EXPECT_EQ(schema_from_json(schema_to_json(schema), "model"), schema);
  write("q", "y,a,t,s\n7,1,1,u\n8,2,1,v\n,3,2,u\n,NA,1,w\n9,5,5,u\n");
  const Asked query(load_query(schema, {"q"}));
  EXPECT_EQ(query.sequences, (Sequences{{0, 2}, {2, 1}, {3, 1}}));
  EXPECT_EQ(with_gaps_as_minus_one(elements(query.targets)), (Numbers{7, -1, 9, 8, -1}));
  EXPECT_EQ(query.output_rows, (Rows{0, 3, 1, 4, 2}));
  EXPECT_EQ(query.is_predicted, (std::vector{true, true, true, true, false}));
  EXPECT_EQ(query.time.at(1).cells, (Strings{"u", "u", "u", "v", "w"}));

  schema.sequences = {1.5, true};
  EXPECT_EQ(load_query(schema, {"q"}).all().output_rows, (Rows{1, 2, 3, 4}));
  EXPECT_TRUE(refuses([&] { ask(schema, "a,unit\n1,u\n"); }, "q has no column \"s\""));
  write("q", "a,s\n1,u\n2,u\n");
  const Asked bare(load_query(schema, {"q"}));
  EXPECT_EQ(bare.sequences, (Sequences{{0, 2}}));
  EXPECT_EQ(bare.absent_targets, Strings{"y"});
  EXPECT_TRUE(warns(bare.diagnostics, "q lacks the time"));
}

}  // namespace
}  // namespace nnrun
