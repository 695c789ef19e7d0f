#include "data/files/records.hpp"

#include <fast_float/fast_float.h>

#include <algorithm>
#include <cmath>
#include <utility>

#include "base/error.hpp"
#include "data/files/cells.hpp"
#include "data/files/limits.hpp"

namespace nnrun {
namespace {

constexpr std::size_t longest_record = 64 << 20;
constexpr std::ptrdiff_t fewest_sample_lines = 40;

bool is_line_end(char c) { return c == '\n' || c == '\r'; }

/// Walks over one record. The text ends in a NUL, which stops every scan.
struct Splitter {
  const char* at;
  const char* end;
  char delimiter, decimal;
  Record& record;
  std::size_t inner_lines = 0;

  bool is_padding(char c) const { return c == ' ' || (c == '\t' && delimiter != '\t'); }
  bool ends_cell(char c) const {
    if (c == delimiter) return true;
    if (static_cast<unsigned char>(c) > '\r') return false;
    return is_line_end(c) || c == '\0' || (c == '\t' && delimiter == ' ');
  }
  void skip_padding() {
    while (is_padding(*at)) ++at;
  }

  void plain_cell() {
    const char *start = at, *stop = at;
    double& number = record.numbers.emplace_back(NAN);
    if (decimal) {
      const fast_float::parse_options options(fast_float::chars_format::general, decimal);
      stop = fast_float::from_chars_advanced(start, end, number, options).ptr;
      if (!ends_cell(*stop)) number = NAN;
    }
    while (!ends_cell(*stop)) ++stop;
    at = stop;
    while (stop > start && is_padding(stop[-1])) --stop;
    record.cells.emplace_back(start, stop);
  }

  void quoted_cell() {
    const char* start = ++at;
    for (; at != end && (*at != '"' || at[1] == '"'); ++at) {
      if (*at == '"') {
        record.has_doubled_quote = true;
        ++at;
      }
      inner_lines += *at == '\n' || (*at == '\r' && at[1] != '\n');
    }
    record.cells.push_back(trimmed({start, at}));
    record.numbers.push_back(NAN);
    if (at == end) {
      record.flaw = "a quote is never closed";
      return;
    }
    ++at;
    if (delimiter != ' ') skip_padding();
    if (!ends_cell(*at)) record.flaw = "text follows a closing quote";
  }

  /// Stops on the line end, or at the end of the text.
  void run() {
    skip_padding();
    record.starts_with_hash = *at == '#';
    while (true) {
      *at == '"' ? quoted_cell() : plain_cell();
      if (*at == '\0' && at != end) record.flaw = "this is not text: it holds a NUL byte";
      if (record.cells.size() > most_columns) record.flaw = "the row has over 4,194,304 cells";
      if (record.flaw) at = std::find_if(at, end, is_line_end);
      if (at == end || is_line_end(*at)) return;
      ++at;
      skip_padding();
      if (delimiter == ' ' && (at == end || is_line_end(*at))) return;
    }
  }
};

}  // namespace

std::size_t Record::used_width() const {
  std::size_t width = cells.size();
  while (width > 0 && cells[width - 1].empty()) --width;
  return width;
}

RecordReader::RecordReader(InputFile& file, Encoding encoding) : file_(file) {
  if (encoding == Encoding::automatic) encoding = detect_encoding(file.peek());
  if (encoding != Encoding::automatic && encoding != Encoding::utf8) decoder_.emplace(encoding);
  const auto has_enough_lines = [&] {
    return text_.size() > longest_record / 2 ||
           std::ranges::count_if(text_, is_line_end) >= fewest_sample_lines;
  };
  refill();
  while (!ended_ && !has_enough_lines()) refill();
  if (text_.starts_with(utf8_byte_order_mark)) cursor_.position = utf8_byte_order_mark.size();
}

void RecordReader::refill() {
  text_.erase(0, std::exchange(cursor_.position, 0));
  if (text_.size() > longest_record) {
    throw InputError("{}:{}: the row is longer than 64 MiB; is a quote left open?", file_.name(),
                     cursor_.line);
  }
  const std::string_view piece = file_.take_piece();
  const bool valid = !decoder_ || decoder_->decode(piece, text_);
  if (!decoder_) text_ += piece;
  ended_ = file_.peek().empty();
  if (!valid || (ended_ && decoder_ && decoder_->is_inside_character())) {
    throw InputError("{}:{}: the bytes here are no character; data.encoding names the encoding",
                     file_.name(), cursor_.line + std::ranges::count(text_, '\n'));
  }
  if (ended_ && text_.ends_with('\x1A')) text_.pop_back();  // DOS's end-of-file mark
}

bool RecordReader::split(char delimiter, Cursor& cursor, Record& record) const {
  if (cursor.position == text_.size()) return false;
  record.cells.clear();
  record.numbers.clear();
  record.line = cursor.line;
  record.flaw = nullptr;
  record.has_doubled_quote = false;
  Splitter splitter{text_.data() + cursor.position, text_.data() + text_.size(), delimiter,
                    decimal_ == delimiter ? '\0' : decimal_, record};
  splitter.run();
  const char* at = splitter.at;
  if (!ended_ && splitter.end - at < 2) return false;  // The row, or its CR LF, may go on.
  if (at != splitter.end) at += at[0] == '\r' && at[1] == '\n' ? 2 : 1;
  cursor = {static_cast<std::size_t>(at - text_.data()), cursor.line + splitter.inner_lines + 1};
  return true;
}

std::vector<Record> RecordReader::sample(char delimiter, std::size_t most) const {
  std::vector<Record> records;
  Cursor cursor = cursor_;
  for (Record record; records.size() < most && split(delimiter, cursor, record);) {
    if (record.flaw || record.used_width() > 0) records.push_back(record);
  }
  return records;
}

bool RecordReader::next(char delimiter, Record& record) {
  while (!split(delimiter, cursor_, record)) {
    if (ended_) return false;
    refill();
  }
  return true;
}

void RecordReader::skip_to_line(std::size_t line) {
  while (cursor_.line < line) {
    const std::size_t end = text_.find_first_of("\r\n", cursor_.position);
    if (!ended_ && (end == text_.npos || end + 1 == text_.size())) {
      refill();
    } else if (end == text_.npos) {
      cursor_ = {text_.size(), line};
    } else {
      cursor_ = {end + (text_.compare(end, 2, "\r\n") == 0 ? 2 : 1), cursor_.line + 1};
    }
  }
}

bool RecordReader::only_blanks_left() {
  while (text_.find_first_not_of(" \t\r\n", cursor_.position) == text_.npos) {
    if (ended_) return true;
    refill();
  }
  return false;
}

}  // namespace nnrun
