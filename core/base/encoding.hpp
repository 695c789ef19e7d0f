#pragma once

#include <memory>
#include <string>
#include <string_view>

namespace nnrun {

enum class Encoding { automatic, utf8, utf16le, utf16be, windows1252 };

bool is_utf8(std::string_view text);

/// Reads text that isn't UTF-8 as Windows-1252. If it is neither: false, with the text cut there.
bool make_utf8(std::string& text);

/// Turns a file into UTF-8 without a byte-order mark, piece by piece.
class Decoder {
 public:
  /// `automatic` finds UTF-16 by the file's `start`, and leaves other text as it is for
  /// `make_utf8`.
  explicit Decoder(Encoding encoding, std::string_view start = {});

  /// Appends to `out`; false at the first bytes that are no character. A piece may end inside one.
  bool decode(std::string_view piece, std::string& out);
  bool is_inside_character() const { return !pending_.empty(); }

 private:
  std::shared_ptr<void> converter_;
  std::string pending_;
  bool is_at_start_ = true;
};

}  // namespace nnrun
