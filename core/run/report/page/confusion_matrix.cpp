#include <fmt/format.h>

#include "run/report/page/chart.hpp"
#include "run/report/page/markup.hpp"
#include "run/report/page/parts.hpp"

namespace nnrun::page {
namespace {

constexpr size_t longest_label = 28;

double share_of(int64_t part, int64_t whole) {
  return static_cast<double>(part) / static_cast<double>(whole);
}

/// The root keeps rare mistakes in sight.
std::string count_cell(int64_t count, int64_t of_its_row, bool is_right) {
  if (count == 0) return element("td", "0", "none");
  return fmt::format(R"(<td class="{}" style="--share:{:.2f}">{}</td>)",
                     is_right ? "right" : "wrong", std::sqrt(share_of(count, of_its_row)),
                     grouped(count));
}

}  // namespace

std::string confusion_matrix(const Confusion& confusion) {
  const std::vector<Confusion::Row>& rows = confusion.rows;
  const bool has_others =
      std::ranges::any_of(rows, [](const auto& it) { return it.taken_for.back() > 0; });
  const size_t columns = rows.size() + (has_others ? 1 : 0);
  const bool is_upright = rows.size() > 5 && std::ranges::any_of(rows, [](const auto& it) {
                            return it.label.size() > 4;
                          });
  std::string titles, body, precisions;
  for (size_t index = 0; const Confusion::Row& row : rows) {
    const std::string label = quoted_name(row.label, longest_label);
    titles += element("th", label, is_upright ? "upright" : "");
    std::string cells = element("th", label);
    for (size_t column = 0; column < columns; ++column) {
      cells += count_cell(row.taken_for[column], row.actual, column == index);
    }
    const int64_t right = row.taken_for[index++];
    body +=
        element("tr", cells + element("td", percent(share_of(right, row.actual)), "rate")) + "\n";
    precisions += element("td", percent(share_of(right, row.predicted)), "rate");
  }
  if (has_others) titles += element("th", "<em>other</em>");
  const std::string head =
      fmt::format(R"(<tr><td></td><th colspan="{}" class="over">Predicted</th></tr>)"
                  R"(<tr><th class="muted">Actual</th>{}<th class="muted">Recall</th></tr>)",
                  columns, titles);
  const std::string foot = element("tr", element("th", "Precision", "muted") + precisions);
  std::string remark = "A cell’s shade is its share of the actual class.";
  if (rows.size() < confusion.classes) {
    remark += fmt::format(" Shown are the {} of {} classes with the most mistakes.", rows.size(),
                          grouped(confusion.classes));
  }
  if (has_others) remark += " <em>Other</em> is a class that isn’t shown, or no prediction.";
  return element("figure",
                 figure_caption({"Confusion matrix", split_word(confusion.split) + " rows"}) +
                     table(head, element("tbody", body) + element("tfoot", foot),
                           rows.size() > 12 ? "confusion compact" : "confusion") +
                     note(remark));
}

}  // namespace nnrun::page
