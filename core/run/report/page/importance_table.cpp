#include <fmt/format.h>

#include "run/report/page/markup.hpp"
#include "run/report/page/parts.hpp"

namespace nnrun::page {

std::string importance_table(const Importance& importance) {
  constexpr size_t most_inputs = 30;
  const Scores ranked = importance.ranked();
  const bool has_classes = importance.measure == "log_loss";
  std::string body;
  for (const auto& [name, growth] : std::span(ranked).first(std::min(ranked.size(), most_inputs))) {
    const double share = growth > 0 ? growth / ranked.front().second : 0;
    body += element(
        "tr", element("th", quoted_name(name, 40), "text") + element("td", figure(growth, 3)) +
                  fmt::format(R"(<td class="text"><i class="bar" style="width:{:.1f}%"></i></td>)",
                              std::isfinite(share) ? 100 * share : 100));
  }
  const char* measure = has_classes ? "log loss" : "RMSE";
  std::string remark = fmt::format(
      "How much the {} of {} {} rows grows from {} when one input is shuffled among them. Inputs "
      "that say the same can each seem less important than they are.",
      measure, grouped(importance.rows), importance.split, figure(importance.error, 3));
  if (ranked.size() > most_inputs)
    remark += fmt::format(" Listed are {} of {} inputs.", most_inputs, grouped(ranked.size()));
  const std::string head =
      element("tr", element("th", "Input", "text") +
                        element("th", fmt::format("Added {}", measure)) + element("td", ""));
  return table(head, element("tbody", body), "importance") + note(remark);
}

}  // namespace nnrun::page
