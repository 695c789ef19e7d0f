#pragma once

#include <memory>
#include <string>
#include <string_view>

#include "job/job.hpp"

namespace nnrun {

inline constexpr std::string_view utf8_byte_order_mark = "\xEF\xBB\xBF";

/// UTF-16 where a file's first bytes show it, else `automatic`: UTF-8 or Windows-1252.
Encoding detect_encoding(std::string_view start);

bool is_utf8(std::string_view text);

/// Turns UTF-16 or Windows-1252 into UTF-8, piece by piece.
class Decoder {
 public:
  explicit Decoder(Encoding encoding);

  /// Appends to `out`; false at the first bytes that are no character. A piece may end inside one.
  bool decode(std::string_view piece, std::string& out);
  bool is_inside_character() const { return !pending_.empty(); }

 private:
  std::unique_ptr<void, int (*)(void*)> converter_;
  std::string pending_;
};

}  // namespace nnrun
