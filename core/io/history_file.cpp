#include "io/history_file.hpp"

#include <fmt/format.h>

#include <array>

namespace nnrun {

HistoryFile::HistoryFile(std::filesystem::path path, std::span<const MemberState> members)
    : path_(std::move(path)) {
  rewrite(members);
}

void HistoryFile::catch_up(std::span<const MemberState> members) {
  if (!file_) file_.emplace(path_, OpenFile::Mode::append);
  file_->append(take_new_rows(members));
}

void HistoryFile::rewrite(std::span<const MemberState> members) {
  file_.reset();
  rows_.assign(members.size(), 0);
  replace_file(path_, fmt::format("{}{}\n{}", history_columns, members.size() > 1 ? ",member" : "",
                                  take_new_rows(members)));
}

std::string HistoryFile::take_new_rows(std::span<const MemberState> members) {
  std::string text;
  // Quicker than formatting into the string. No row is longer than 100 bytes.
  std::array<char, 128> line{};
  for (size_t member = 0; member < members.size(); ++member) {
    const History& history = members[member].history;
    const std::string ending = members.size() > 1 ? fmt::format(",{}\n", member) : "\n";
    for (int64_t& row = rows_[member]; row < history.epochs(); ++row) {
      const EpochRecord& record = history.records()[row];
      char* end = fmt::format_to(line.data(), "{},{},", row + 1, record.train_loss);
      if (record.validation_loss) end = fmt::format_to(end, "{}", *record.validation_loss);
      text.append(line.data(), fmt::format_to(end, ",{:016x}{}", record.digest, ending));
    }
  }
  return text;
}

}  // namespace nnrun
