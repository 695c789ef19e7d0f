#include <gtest/gtest.h>

#include <cmath>

#include "run/report/confusion.hpp"
#include "run/report/fit.hpp"
#include "run/report/test_predictions.hpp"

namespace nnrun {
namespace {

const double no_value = std::nan("");

Schema schema_of(const std::string& target, std::vector<std::string> labels = {}) {
  Schema schema{.task = labels.empty() ? Task::regression : Task::classification};
  schema.targets.emplace_back().name = target;
  schema.labels = std::move(labels);
  return schema;
}

Scoring scoring_of(const Schema& schema, const Split& split) {
  return {"test", schema, split, std::vector(split.rows, true),
          [](size_t index) { return std::string(1, static_cast<char>('a' + index)); }};
}

std::string csv_of(const std::vector<TestPredictions>& ensembles, bool has_several_files) {
  std::string text;
  write_test_predictions(ensembles, has_several_files, [&](auto piece) { text += piece; });
  return text;
}

TEST(Scores, AClassThatNoTrainingRowHasIsAMistakeWithItsOwnRow) {
  const Schema schema = schema_of("y", {"a", "b"});
  // No row here has class 3, and the row without a prediction isn't taken for class 2.
  const Split split{.rows = 5, .classes = {0, -1, 2, 4, 2}};
  const Scoring scoring = scoring_of(schema, split);
  const std::vector<double> predictions{0, 1, 1, 0, no_value};
  Scorer scorer(scoring);
  scorer.add(0, predictions);
  EXPECT_EQ(main_score(scorer.metrics().overall), 0.25);

  const Confusion confusion = confusion_of(scoring, predictions);
  ASSERT_EQ(confusion.rows.size(), 4U);
  EXPECT_EQ(confusion.classes, 4U);
  EXPECT_EQ(confusion.rows[2].label + confusion.rows[3].label, "ce");
  EXPECT_EQ(confusion.rows[2].taken_for, (std::vector<int64_t>{0, 1, 0, 0, 1}));
  const auto origin = [](size_t row) { return RowOrigin{"", row + 1}; };
  EXPECT_EQ(csv_of({{scoring, predictions, origin}}, false),
            "row,y,y_measured\n1,a,a\n3,b,c\n4,a,e\n5,,c\n");
}

TEST(Scores, TargetsWithDifferentRowsShareLinesInTheOrderOfTheirOrigins) {
  const Schema y = schema_of("y"), z = schema_of("z");
  const Split of_y{.rows = 4, .measured = {1, 2, no_value, 4}}, of_z{.rows = 2, .measured = {5, 6}};
  const auto from = [](const std::vector<RowOrigin>& all) {
    return [all](size_t row) { return all[row]; };
  };
  EXPECT_EQ(csv_of({{scoring_of(y, of_y),
                     {10, 20, 30, 40},
                     from({{"day9", 7}, {"day10", 1}, {"day9", 1}, {"day9", 3}})},
                    {scoring_of(z, of_z), {50, 60}, from({{"day9", 7}, {"day9", 5}})}},
                   true),
            "row,file,y,y_measured,z,z_measured\n"
            "3,day9,40,4,,\n5,day9,,,60,6\n7,day9,10,1,50,5\n1,day10,20,2,,\n");
}

TEST(Scores, APlotOverTimeLeavesOutContextButKeepsAHole) {
  Schema schema = schema_of("y");
  schema.sequences.emplace();
  Split split{.rows = 9000, .sequences = {{0, 4000}, {4000, 1000}, {5000, 4000}}};
  split.measured.assign(split.rows, no_value);
  for (const size_t first : {3000, 8000}) std::fill_n(&split.measured[first], 1000, 1);
  split.measured[3500] = no_value;
  split.measured[8900] = 9;
  const Response response =
      *fit_of(scoring_of(schema, split), std::vector(split.rows, 2.0), 0).response;
  EXPECT_EQ(response.steps, 2000U);
  EXPECT_EQ(response.starts, std::vector{1000.5});
  EXPECT_EQ(response.close_up_sequence, 2U);
  EXPECT_EQ(std::ranges::max(response.whole.actual, {}, &Point::y).x, 1901);
  EXPECT_EQ(std::ranges::max(response.close_up.actual, {}, &Point::y).x, 901);
}

}  // namespace
}  // namespace nnrun
