#include "search/calibration.hpp"

#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <functional>
#include <random>

#include "io/calibration_json.hpp"

namespace nnrun::search {
namespace {

class CalibrationTest : public testing::Test {
 protected:
  using Draw = std::function<HeldOut()>;

  double normal() { return std::normal_distribution()(bits_); }
  bool chance(double share) { return std::bernoulli_distribution(share)(bits_); }

  static std::vector<HeldOut> rows_of(const Draw& draw, size_t count) {
    std::vector<HeldOut> rows(count);
    std::ranges::generate(rows, draw);
    return rows;
  }

  /// Of new rows whose prediction is within `range`, over many calibrations of so many rows.
  static double coverage(const Draw& draw, size_t rows, double level, Limits range = {}) {
    constexpr size_t all_rows = 24'000;
    double tried = 0, covered = 0;
    for (size_t done = 0; done < all_rows; done += rows) {
      const Intervals intervals(std::array{calibrate(rows_of(draw, rows))}, level);
      for (const auto [prediction, measured] : rows_of(draw, rows)) {
        if (range.clip(prediction) != prediction) continue;
        ++tried;
        covered += intervals.around(0, prediction, {}).clip(measured) == measured ? 1 : 0;
      }
    }
    return covered / tried;
  }

  const Draw even = [this] {
    const double prediction = normal();
    return HeldOut{prediction, prediction + normal()};
  };
  const Draw proportional = [this] {
    const double prediction = std::exp(1.5 * normal());
    return HeldOut{prediction, prediction * std::exp(0.3 * normal())};
  };
  /// Off in most rows, and then mostly known to be.
  const Draw load = [this] {
    if (chance(0.8)) return HeldOut{0, chance(0.02) ? 2000.0 : 0};
    const double prediction = 1500 + 200 * normal();
    return HeldOut{prediction, prediction + 300 * normal()};
  };

 private:
  std::mt19937 bits_{1};
};

TEST_F(CalibrationTest, CoversItsLevelWithFewRowsAndMany) {
  for (const size_t rows : {20, 45, 300, 3000}) {
    EXPECT_NEAR(coverage(even, rows, 0.9), 0.9, 0.015) << rows;
    EXPECT_NEAR(coverage(proportional, rows, 0.9), 0.9, 0.015) << rows;
  }
  EXPECT_NEAR(coverage(even, 300, 0.5), 0.5, 0.02);
  EXPECT_NEAR(coverage(even, 3000, 0.99), 0.99, 0.004);
  EXPECT_NEAR(coverage(even, 30, 0.99), 0.99, 0.01);
}

TEST_F(CalibrationTest, CoversSmallAndLargePredictionsAlike) {
  EXPECT_NEAR(coverage(proportional, 1000, 0.9, {0, 0.2}), 0.9, 0.05);
  EXPECT_NEAR(coverage(proportional, 1000, 0.9, {20, HUGE_VAL}), 0.9, 0.05);
  EXPECT_NEAR(coverage(load, 3000, 0.9, {1, HUGE_VAL}), 0.9, 0.03);
  const std::array of_load{calibrate(rows_of(load, 3000))};
  EXPECT_EQ(Intervals(of_load, 0.9).around(0, 0, {}), (Limits{0, 0}));
  EXPECT_NEAR(Intervals(of_load, 0.995).around(0, 0, {}).high, 2000, 200);
}

TEST_F(CalibrationTest, CoversALoadThatIsOffAndPredictedNearlySo) {
  const Draw faint = [this] { return HeldOut{std::exp(2 * normal() - 5), 0}; };
  EXPECT_GT(coverage(faint, 3000, 0.9), 0.89);
}

TEST_F(CalibrationTest, IntervalsAreNestedAndHoldABiasedPrediction) {
  const Draw biased = [this] { return HeldOut{normal() / 100, 1 + normal()}; };
  EXPECT_NEAR(coverage(biased, 1000, 0.5), 0.5, 0.02);
  const std::array calibrations{calibrate(rows_of(biased, 100))};
  Limits inner{0, 0};
  for (const double level : {1e-9, 0.3, 0.7, 0.9, 0.99, 0.9999, 1 - 1e-16}) {
    const Limits outer = Intervals(calibrations, level).around(0, 0, {});
    EXPECT_TRUE(outer.low <= inner.low && inner.high <= outer.high) << level;
    EXPECT_TRUE(std::isfinite(outer.high - outer.low)) << level;
    inner = outer;
  }
}

TEST_F(CalibrationTest, OddRowsGiveNoneOrASoundOne) {
  EXPECT_TRUE(calibrate(rows_of(even, 7)).empty());
  std::vector<HeldOut> exact(100, {3, 3});
  EXPECT_EQ(Intervals(std::array{calibrate(exact)}, 0.999).around(0, 5, {}), (Limits{5, 5}));
  exact[7].prediction = NAN;
  EXPECT_TRUE(calibrate(exact).empty());
}

TEST_F(CalibrationTest, IsStoredInLittleRoomWhateverTheRowsOrder) {
  std::vector<HeldOut> rows = rows_of(proportional, 20'000);
  const std::string text = calibrations_to_json(std::array{calibrate(rows)});
  EXPECT_LT(text.size(), 3000U);
  std::ranges::reverse(rows);
  EXPECT_EQ(calibrations_to_json(std::array{calibrate(rows)}), text);
  const Schema schema{.targets = {{"y"}}};
  EXPECT_EQ(calibrations_to_json(calibrations_from_json(text, schema)), text);
  for (const char* key : {"knots", "quantiles", "scales"}) {
    std::string damaged = text;
    damaged.insert(damaged.find('[', damaged.find(key)) + 1, "0,");
    EXPECT_THROW(calibrations_from_json(damaged, schema), std::runtime_error) << key;
  }
}

}  // namespace
}  // namespace nnrun::search
