#pragma once

#include <string>
#include <string_view>
#include <utility>

namespace nnrun {

/// CSV that is safe to open in a spreadsheet.
class CsvText {
 public:
  /// What a spreadsheet would run as a formula gets an apostrophe in front.
  void add_text(std::string_view cell);
  /// The shortest digits that read back as the same number.
  void add_number(double value);
  void end_row();

  size_t size() const { return text_.size(); }
  /// The rows since the last call.
  std::string take() { return std::exchange(text_, {}); }

 private:
  std::string text_;
};

}  // namespace nnrun
