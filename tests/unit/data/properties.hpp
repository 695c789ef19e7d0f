#pragma once

#include <rapidcheck.h>

#include <cmath>
#include <ctime>

#include "unit/data/data_test.hpp"

namespace nnrun {

class Properties : public DataTest {
 protected:
  /// With one seed, unless RC_PARAMS names another.
  static void check(const std::function<void()>& property) {
    setenv("RC_PARAMS", "seed=1 max_success=300", 0);
    EXPECT_TRUE(rc::check([&] { property(); }));
  }

  static std::size_t below(std::size_t end) {
    return *rc::gen::resize(rc::kNominalSize, rc::gen::inRange<std::size_t>(0, end));
  }

  static std::string one_of(const Strings& choices) { return choices[below(choices.size())]; }

  /// Of 1 to 17 digits, over 60 orders of magnitude.
  static double any_number() {
    const double sign = below(2) ? 1 : -1;
    const auto digits = static_cast<double>(below(1ULL << below(54)));
    if (below(2)) return std::stod(fmt::format("{:.0f}e-{}", sign * digits, below(12))) + 0.0;
    return sign * std::ldexp(static_cast<double>(below(1ULL << 53) + 1),
                             static_cast<int>(below(200)) - 150);
  }

  static std::string written(std::time_t time, const std::string& format) {
    std::tm parts{};
    std::string text(80, ' ');
    text.resize(std::strftime(text.data(), text.size(), format.c_str(), gmtime_r(&time, &parts)));
    return text;
  }

  static std::string damaged(std::string bytes) {
    using namespace std::string_literals;
    const std::string alphabet = ",;=\t \"'\n\r#.:-019e()[]{}\0\xFF"s;
    for (std::size_t edits = 1 + below(4); edits > 0; --edits) {
      const std::size_t at = below(bytes.size() + 1), length = below(2) * below(20);
      bytes.replace(at, length, 1, alphabet[below(alphabet.size())]);
    }
    return bytes;
  }
};

}  // namespace nnrun
