#include "data/trend.hpp"

#include <algorithm>
#include <cmath>

namespace nnrun {

bool has_trend(const Table& table, const Arrangement& arrangement) {
  constexpr std::size_t fewest_steps = 20;
  struct Course {
    double low = NAN, high = NAN, late_sum = 0, late_count = 0;
  };
  const std::vector<std::uint32_t> rows = arrangement.rows_of(Part::train);
  RowStore::Cursor cursor(table.targets.store());
  std::vector<std::size_t> trending_rows(table.targets.columns().size());
  for (const Sequence sequence : arrangement.sequences[0]) {
    if (sequence.length < fewest_steps) continue;
    std::vector<Course> courses(trending_rows.size());
    for (std::size_t step = 0; step < sequence.length; ++step) {
      const std::size_t fifth = 5 * step / sequence.length;
      for (auto own = courses.begin();
           const double value : cursor.read(rows[sequence.first + step])) {
        Course& it = *own++;
        if (fifth < 3) {
          it.low = std::fmin(it.low, value);
          it.high = std::fmax(it.high, value);
        } else if (fifth == 4 && !std::isnan(value)) {
          it.late_sum += value;
          ++it.late_count;
        }
      }
    }
    for (std::size_t i = 0; i < courses.size(); ++i) {
      const double late = courses[i].late_sum / courses[i].late_count;
      if (late < courses[i].low || late > courses[i].high) trending_rows[i] += sequence.length;
    }
  }
  return 2 * std::ranges::max(trending_rows) > rows.size();
}

}  // namespace nnrun
