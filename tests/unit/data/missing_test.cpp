#include <algorithm>
#include <nlohmann/json.hpp>

#include "unit/data/data_test.hpp"

namespace nnrun {
namespace {

class MissingTest : public DataTest {
 protected:
  /// 600 rows, all of which train, with the default scaling.
  static Dataset load_column(const auto& a_of, const auto& y_of, Strings options = {}) {
    options.insert(options.begin(), "data.scale=robust");
    const auto line = [&](int row) {
      return fmt::format("{},{},{}", a_of(row), noise(row, 5), y_of(row));
    };
    return load_plain(csv("a,b,y", 600, line), options);
  }

  static Dataset load_column(const auto& a_of) { return load_column(a_of, plain_target); }
  static double plain_target(int row) { return noise(row, 9); }

  static Numbers codes_among(double code, const auto& others) {
    return load_column([&](int row) { return row % 20 == 3 ? code : others(row); })
        .schema.inputs[0]
        .missing_codes;
  }
};

TEST_F(MissingTest, AnEmptyCellCostsNoRowAndNoColumn) {
  const Dataset data =
      load_column([](int row) { return row < 590 ? "" : std::to_string(row % 2); });
  EXPECT_EQ(data.train.rows, 600U);
  EXPECT_EQ(data.schema.input_width(), 3U);
  const Asked query = ask(data.schema, "a,b\n,0\n1,\n");
  EXPECT_EQ(query.is_predicted, (std::vector{true, true}));
  EXPECT_EQ(query.inputs.at(0, 0), 0);
  EXPECT_EQ(query.inputs.at(0, 1), 1);
  EXPECT_EQ(query.inputs.at(1, 1), 0);
  EXPECT_EQ(query.inputs.at(1, 2), 0);

  // One hole is no pattern to learn, and an empty column is no input.
  EXPECT_EQ(
      load_column([](int row) { return row == 9 ? "" : std::to_string(row); }).schema.input_width(),
      2U);
  EXPECT_EQ(input_names(load_column([](int) { return ""; })), Strings{"b"});
}

TEST_F(MissingTest, AColumnMayStartAfterTheFirstRows) {
  const Dataset data = load_plain(csv("a,k,b,y", 1500, [](int row) {
    return row < 1100 ? std::string(",,1,2")
                      : fmt::format("{},{},1,2", noise(row), row % 2 ? "on" : "off");
  }));
  EXPECT_TRUE(data.schema.inputs.at(0).has_flag);
  EXPECT_EQ(data.schema.inputs.at(1).categories, (Strings{"", "off", "on"}));
}

TEST_F(MissingTest, CodesAreMissingValues) {
  const auto temperature = [](int row) { return 10 + 20 * noise(row); };
  for (const double code : {-9999.0, -999.0, -99.0, -999.25, 999.9, 9999.0, 65535.0, 9.96921e36})
    EXPECT_EQ(codes_among(code, temperature), Numbers{code});
  EXPECT_EQ(codes_among(-200, [](int row) { return 900 + 800 * noise(row); }), Numbers{-200});
  EXPECT_EQ(codes_among(99, [](int row) { return row % 5 + 1.0; }), Numbers{99});

  const Dataset data =
      load_column(temperature, [](int row) { return row % 10 ? noise(row) : -9999; });
  EXPECT_EQ(data.train.rows, 540U);
  EXPECT_TRUE(notes(data.diagnostics, "-9999 in column \"y\" is read as a missing value"));
  EXPECT_EQ(ask(data.schema, "a,b\n-9999,0\n").inputs.at(0, 0), 0);
  EXPECT_EQ(schema_from_json(schema_to_json(data.schema), "m"), data.schema);
}

TEST_F(MissingTest, RealValuesAreNoCodes) {
  EXPECT_EQ(codes_among(0, [](int row) { return 1000 + noise(row); }), Numbers{});
  EXPECT_EQ(codes_among(99, [](int row) { return 55 + 40 * noise(row); }), Numbers{});
  EXPECT_EQ(codes_among(999, [](int row) { return 1000 + 900 * noise(row); }), Numbers{});
  EXPECT_EQ(codes_among(999, [](int) { return 0.0; }), Numbers{});
  EXPECT_EQ(codes_among(-100, [](int row) { return row % 2 * 100.0; }), Numbers{});
  // A capped income: mostly nothing, with a long tail.
  EXPECT_EQ(codes_among(99999, [](int row) { return row % 12 ? 0 : 40 * row * 1.0; }), Numbers{});

  const auto coded = [](int row) { return row % 9 == 0 ? -1 : row % 9 == 1 ? -9999 : row; };
  const auto listed = [&](const char* codes) {
    return load_column(coded, plain_target, {std::string("data.missing_codes=") + codes})
        .schema.inputs[0]
        .low;
  };
  EXPECT_EQ(listed("[]"), -9999);
  EXPECT_EQ(listed("{ a = [-1, -9999] }"), 2);
  EXPECT_TRUE(refuses([&] { listed("{ c = -1 }"); }, "\"c\" is neither an input nor a target"));
}

TEST_F(MissingTest, CellsBeyondALimitAreNumbers) {
  const Dataset data = load_plain("a,y\n<0.5,1\n<LOD,2\n3,3\n>90,4\n< 2,5\n");
  EXPECT_EQ(elements(data.train.inputs), (Numbers{0.25, 0, 3, 90, 1}));
  EXPECT_TRUE(notes(data.diagnostics, "4 cells beyond a limit"));
  EXPECT_EQ(load_plain("a,y\n<20,1\n20-60,2\n>60,3\n").schema.inputs[0].categories.size(), 3U);
}

TEST_F(MissingTest, AWordAmongMeasurementsIsAskedAbout) {
  for (const int words_in_ten : {1, 7}) {
    const auto cell = [=](int row) {
      return row % 10 >= 10 - words_in_ten ? "ERR" : fmt::format("{}", noise(row));
    };
    EXPECT_TRUE(refuses([&] { load_column(cell); }, "data.missing_text"));
    const Schema schema = load_column(cell, plain_target, {"data.missing_text=ERR"}).schema;
    EXPECT_TRUE(schema.inputs[0].has_flag);
    EXPECT_EQ(ask(schema, "a,b\nERR,0\n").inputs.at(0, 1), 1);
  }
}

TEST_F(MissingTest, OneOutlierDoesNotRuinTheScaling) {
  const auto wild = [](int row) { return row == 77 ? -14294 : noise(row); };
  const Dataset input = load_column(wild);
  EXPECT_EQ(input.train.rows, 600U);
  EXPECT_NEAR(input.schema.inputs[0].scaling.divisor, 0.58, 0.05);
  EXPECT_NEAR(input.train.inputs.at(77, 0), -5, 0.5);
  EXPECT_EQ(ask(input.schema, "a,b\n-14294,0\n").inputs.at(0, 0), input.train.inputs.at(77, 0));
  EXPECT_GT(ask(input.schema, "a,b\n50,0\n").inputs.at(0, 0), 80);

  const Dataset target = load_column(plain_target, wild);
  EXPECT_NEAR(target.schema.targets[0].scaling.divisor, 0.58, 0.05);
  EXPECT_GT(target.train.targets.at(77, 0), -2);
  EXPECT_EQ(target.train.measured[77], -14294);
  EXPECT_GT(
      load_column(wild, plain_target, {"data.scale=standard"}).schema.inputs[0].scaling.divisor,
      500);
}

TEST_F(MissingTest, AnOutlierIsFoundAnywhereInALongTable) {
  const auto limit = [](int wild_row) {
    const auto line = [&](int row) {
      return fmt::format("{},{}", row == wild_row ? 900 : -std::log(1.001 + noise(row)), row);
    };
    return load_plain(csv("a,y", 6000, line), {"data.scale=robust"}).schema.inputs[0].limits.high;
  };
  EXPECT_LT(limit(7), 20);
  EXPECT_LT(limit(5900), 20);
  EXPECT_EQ(limit(-1), HUGE_VAL);
}

TEST_F(MissingTest, RealSpikesAndLongTailsAreLeftAsTheyAre) {
  const auto is_as_standard = [](const auto& a_of, const auto& y_of) {
    return load_column(a_of, y_of).schema ==
           load_column(a_of, y_of, {"data.scale=standard"}).schema;
  };
  const auto spike = [](int row) { return row == 77 ? 500 : noise(row); };
  const auto spikes = [](int row) { return row % 100 == 7 ? 2000 : noise(row); };
  const auto tail = [](int row) { return std::exp(6 * noise(row) * noise(row, 1)); };
  EXPECT_TRUE(is_as_standard(spike, spike));
  EXPECT_TRUE(is_as_standard([](int row) { return row == 77 ? 1 : 0; }, spike));
  EXPECT_TRUE(is_as_standard(plain_target, spikes));
  EXPECT_TRUE(is_as_standard(tail, plain_target));
}

TEST_F(MissingTest, AnOutlyingValidationRowIsScoredButChoosesNoEpoch) {
  const Dataset data =
      load(csv("t,a,y", 200,
               [](int row) {
                 return fmt::format("{},{},{}", row, noise(row), row == 150 ? 1e6 : noise(row, 1));
               }),
           {"data.time=t"});
  EXPECT_EQ(data.validation.measured[10], 1e6);
  EXPECT_EQ(data.validation.weights.at(10, 0), 0);
  EXPECT_EQ(data.validation.weights.at(11, 0), 1);
}

TEST_F(MissingTest, APriceThatEndsInNinesIsNoCode) {
  EXPECT_EQ(codes_among(99, [](int row) { return 9.0 + row % 3 * 10; }), Numbers{});
  EXPECT_EQ(codes_among(99.99, [](int row) { return 9.99 + row % 3 * 5; }), Numbers{});
  EXPECT_EQ(codes_among(99, [](int row) { return 1.0 + row % 9; }), Numbers{99});
  EXPECT_EQ(codes_among(-999, [](int row) { return 9.0 + row % 3 * 10; }), Numbers{-999});
}

TEST_F(MissingTest, ASensorMayFailInTheHeldOutRowsAlone) {
  const auto test_rows = [](const auto& late) {
    const auto line = [&](int row) {
      return fmt::format("{},{}", noise(row), row < 190 ? 5 + noise(row, 1) : late(row));
    };
    return scored(load(csv("a,y", 200, line), {"data.split=time"}).test).size();
  };
  EXPECT_EQ(test_rows([](int) { return -200.0; }), 20U);
  EXPECT_EQ(test_rows([](int row) { return std::max(-200.0, 40.0 * (189 - row)); }), 30U);
}

}  // namespace
}  // namespace nnrun
