#pragma once

#include <cstddef>
#include <string>
#include <string_view>

#include "base/encoding.hpp"
#include "io/readers/input_file.hpp"

namespace nnrun {

/// A file's text, decoded and without the marks at its ends.
class TextReader {
 public:
  TextReader(InputFile& file, Encoding encoding);

  /// What has been read and not passed. It never ends between a CR and its LF, nor
  /// within a line of a live file.
  std::string_view at_hand() const;
  void pass(std::size_t size) { position_ += size; }
  /// Adds to the text at hand. False if there is no more.
  bool read_on();

  bool is_live() const { return file_.is_live(); }
  /// Whether the text at hand ends where the file does.
  bool is_whole() const { return state_ == State::whole; }
  /// Whether it ends at bytes that are no character.
  bool is_damaged() const { return state_ == State::damaged; }

 private:
  enum class State { reading, whole, damaged };

  InputFile& file_;
  Decoder decoder_;
  std::string text_;
  std::size_t position_ = 0;
  State state_ = State::reading;
};

}  // namespace nnrun
