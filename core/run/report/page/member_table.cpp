#include <fmt/format.h>

#include "run/report/page/markup.hpp"
#include "run/report/page/parts.hpp"

namespace nnrun::page {

std::string member_table(std::span<const MemberSummary> members) {
  constexpr size_t most_rows = 50;
  if (members.size() == 1) return "";
  const bool has_targets = !members.front().target.empty();
  std::string head = R"(<th class="text">Member</th>)", rows;
  if (has_targets) head += element("th", "Target", "text");
  for (const char* title : {"Seed", "Epochs", "Best epoch", "Training loss", "Validation loss",
                            "Stopped by", "In the model"}) {
    head += element("th", title);
  }
  for (size_t index = 0; index < std::min(members.size(), most_rows); ++index) {
    const MemberSummary& member = members[index];
    std::string row = element("th", std::to_string(index), "text");
    if (has_targets) row += element("td", quoted_name(member.target), "text");
    for (const std::string& cell :
         {std::to_string(member.seed), grouped(member.epochs_run), grouped(member.best_epoch),
          figure(member.train_loss.value_or(std::nan(""))),
          figure(member.validation_loss.value_or(std::nan(""))), escaped(member.stop),
          std::string(member.is_in_model ? "yes" : "no")}) {
      row += element("td", cell);
    }
    rows += element("tr", row, member.stop == stop::diverged ? "bad" : "") + "\n";
  }
  const std::string title = members.size() <= most_rows
                                ? fmt::format("The {} members", members.size())
                                : fmt::format("The first {} of {} members; run.json has all",
                                              most_rows, grouped(members.size()));
  return element("details", element("summary", title) +
                                table(element("tr", head), element("tbody", rows), "members"));
}

}  // namespace nnrun::page
