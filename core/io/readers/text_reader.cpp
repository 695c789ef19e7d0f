#include "io/readers/text_reader.hpp"

#include <utility>

namespace nnrun {

TextReader::TextReader(InputFile& file, Encoding encoding)
    : file_(file), decoder_(encoding, file.peek()) {
  read_on();
}

std::string_view TextReader::at_hand() const {
  std::string_view text = std::string_view(text_).substr(position_);
  if (state_ != State::reading) return text;
  if (text.ends_with('\r')) text.remove_suffix(1);
  constexpr std::size_t longest_awaited_line = 1 << 24;
  if (!is_live() || text.size() > longest_awaited_line) return text;
  return text.substr(0, text.find_last_of("\r\n") + 1);
}

bool TextReader::read_on() {
  if (state_ != State::reading) return false;
  text_.erase(0, std::exchange(position_, 0));
  const std::string_view piece = file_.take_piece();
  if (!decoder_.decode(piece, text_)) {
    state_ = State::damaged;
  } else if (is_live() ? piece.empty() : file_.peek().empty()) {
    state_ = decoder_.is_inside_character() ? State::damaged : State::whole;
    if (text_.ends_with('\x1A')) text_.pop_back();  // DOS's end-of-file mark
  }
  return true;
}

}  // namespace nnrun
