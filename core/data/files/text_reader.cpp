#include "data/files/text_reader.hpp"

#include <utility>

namespace nnrun {

TextReader::TextReader(InputFile& file, Encoding encoding) : file_(file) {
  if (encoding == Encoding::automatic) encoding = detect_encoding(file.peek());
  if (encoding != Encoding::automatic && encoding != Encoding::utf8) decoder_.emplace(encoding);
  read_on();
  if (text_.starts_with(utf8_byte_order_mark)) pass(utf8_byte_order_mark.size());
}

std::string_view TextReader::at_hand() const {
  std::string_view text = std::string_view(text_).substr(position_);
  if (state_ == State::reading && text.ends_with('\r')) text.remove_suffix(1);
  return text;
}

bool TextReader::read_on() {
  if (state_ != State::reading) return false;
  text_.erase(0, std::exchange(position_, 0));
  const std::string_view piece = file_.take_piece();
  if (!decoder_) text_ += piece;
  if (decoder_ && !decoder_->decode(piece, text_)) {
    state_ = State::damaged;
  } else if (file_.peek().empty()) {
    state_ = decoder_ && decoder_->is_inside_character() ? State::damaged : State::whole;
    if (text_.ends_with('\x1A')) text_.pop_back();  // DOS's end-of-file mark
  }
  return true;
}

}  // namespace nnrun
