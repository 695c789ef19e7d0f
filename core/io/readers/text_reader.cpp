#include "io/readers/text_reader.hpp"

#include <utility>

namespace nnrun {

TextReader::TextReader(InputFile& file, Encoding encoding)
    : file_(file), decoder_(encoding, file.peek()) {
  read_on();
}

std::string_view TextReader::at_hand() const {
  std::string_view text = std::string_view(text_).substr(position_);
  if (state_ == State::reading && text.ends_with('\r')) text.remove_suffix(1);
  return text;
}

bool TextReader::read_on() {
  if (state_ != State::reading) return false;
  text_.erase(0, std::exchange(position_, 0));
  if (!decoder_.decode(file_.take_piece(), text_)) {
    state_ = State::damaged;
  } else if (file_.peek().empty()) {
    state_ = decoder_.is_inside_character() ? State::damaged : State::whole;
    if (text_.ends_with('\x1A')) text_.pop_back();  // DOS's end-of-file mark
  }
  return true;
}

}  // namespace nnrun
