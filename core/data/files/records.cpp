#include "data/files/records.hpp"

#include <fast_float/fast_float.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstdint>
#include <cstring>

#include "base/error.hpp"
#include "data/files/cells.hpp"
#include "data/files/limits.hpp"

namespace nnrun {
namespace {

constexpr std::size_t longest_record = 64 << 20;
constexpr std::ptrdiff_t fewest_sample_lines = 40;

bool is_line_end(char c) { return c == '\n' || c == '\r'; }

// Two scans below take several bytes as one word, because a loop over runs of uneven length ends
// in a mispredicted branch.
static_assert(std::endian::native == std::endian::little);

/// Reads the digits that start the next four bytes, and returns their number.
std::size_t scan_four_digits(const char* at, std::uint64_t& value) {
  std::uint32_t word = 0;
  std::memcpy(&word, at, sizeof word);
  word ^= 0x30303030;
  const std::uint32_t over_nine = (word | (word + 0x76767676)) & 0x80808080;
  const auto count = static_cast<unsigned>(std::countr_zero(over_nine)) / 8;
  word = static_cast<std::uint32_t>(std::uint64_t{word} << (32 - 8 * count));
  const std::uint32_t pairs = (10 * word + (word >> 8)) & 0x00FF00FF;
  value = (100 * pairs + (pairs >> 16)) & 0xFFFF;
  return count;
}

/// Reads a number such as -12.5 and returns its end, or null for any other kind. Up to 15 digits
/// and a power of ten are both exact, so one division rounds correctly. fast_float does the same
/// behind a general parser, which takes three times as long.
[[gnu::always_inline]] inline const char* scan_short_number(const char* at, const char* end,
                                                            char decimal, double& number) {
  static constexpr double powers[] = {1e0, 1e1, 1e2,  1e3,  1e4,  1e5,  1e6,  1e7,
                                      1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14, 1e15};
  static constexpr double signs[] = {1, -1};
  if (end - at < 4) return nullptr;  // With the NUL, there is room for a sign and a word.
  const bool is_negative = *at == '-';
  at += is_negative;
  std::uint64_t digits = 0;
  const auto take_digits = [&] {
    const char* first = at;
    for (unsigned digit = 0; (digit = static_cast<unsigned>(*at - '0')) < 10; ++at)
      digits = 10 * digits + digit;
    return static_cast<std::size_t>(at - first);
  };
  std::size_t whole = scan_four_digits(at, digits);
  at += whole;
  if (whole == 4) whole += take_digits();
  std::size_t places = 0;
  if (*at == decimal) {
    ++at;
    places = take_digits();
  }
  if (whole == 0 || whole + places >= std::size(powers) || (*at | 32) == 'e') return nullptr;
  number = static_cast<double>(static_cast<std::int64_t>(digits)) * signs[is_negative];
  if (places > 0) number /= powers[places];
  return at;
}

/// Walks over one record. The text ends in a NUL, which stops every scan.
struct Splitter {
  const char* at;
  const char* end;
  char delimiter, decimal;
  Record& record;
  std::size_t inner_lines = 0;
  bool has_long_numbers = false;  ///< As the last cell had

  bool is_padding(char c) const { return c == ' ' || (c == '\t' && delimiter != '\t'); }
  bool ends_cell(char c) const {
    if (c == delimiter) return true;
    if (static_cast<unsigned char>(c) > '\r') return false;
    return is_line_end(c) || c == '\0' || (c == '\t' && delimiter == ' ');
  }
  void skip_padding() {
    while (is_padding(*at)) ++at;
  }

  /// The end of a cell without quotes.
  const char* skip_text(const char* from) const {
    constexpr std::uint64_t each_byte = 0x0101010101010101;
    const auto has_byte_below = [](std::uint64_t word, std::uint64_t bound) {
      return (word - bound * each_byte) & ~word & 0x80 * each_byte;
    };
    const std::uint64_t delimiters = static_cast<unsigned char>(delimiter) * each_byte;
    for (std::uint64_t word = 0; end - from >= 8; from += 8) {
      std::memcpy(&word, from, sizeof word);
      const auto stops = has_byte_below(word, '\r' + 1) | has_byte_below(word ^ delimiters, 1);
      if (stops != 0) {
        from += std::countr_zero(stops) / 8;
        break;
      }
    }
    while (!ends_cell(*from)) ++from;
    return from;
  }

  const char* scan_number(double& number) {
    if (const char* stop = has_long_numbers ? nullptr : scan_short_number(at, end, decimal, number))
      return stop;
    const fast_float::parse_options options(fast_float::chars_format::general, decimal);
    const char* stop = fast_float::from_chars_advanced(at, end, number, options).ptr;
    has_long_numbers = stop - at > 15;
    return stop;
  }

  void plain_cell() {
    const char *start = at, *stop = at;
    double number = NAN;
    if (decimal) stop = scan_number(number);
    if (!ends_cell(*stop)) {
      number = NAN;
      stop = skip_text(stop);
    }
    record.numbers.push_back(number);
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

  /// Takes short numbers that a delimiter and another follow. Most cells are, and this loop keeps
  /// its state in registers.
  void short_numbers() {
    const char mark = decimal, separator = delimiter;
    const char* start = at;
    for (std::size_t room = most_columns - std::min(most_columns, record.cells.size()); room > 0;
         --room) {
      double number = 0;
      const char* stop = scan_short_number(start, end, mark, number);
      if (!stop || *stop != separator || stop[1] <= '"') break;
      record.cells.emplace_back(start, static_cast<std::size_t>(stop - start));
      record.numbers.push_back(number);
      start = stop + 1;
    }
    at = start;
  }

  /// Stops on the line end, or at the end of the text.
  void run() {
    skip_padding();
    record.starts_with_hash = *at == '#';
    while (true) {
      if (decimal && !has_long_numbers) short_numbers();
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
    return text_->size() > longest_record / 2 ||
           std::ranges::count_if(*text_, is_line_end) >= fewest_sample_lines;
  };
  refill();
  while (!ended_ && !has_enough_lines()) refill();
  if (text_->starts_with(utf8_byte_order_mark)) cursor_.position = utf8_byte_order_mark.size();
}

void RecordReader::refill() {
  const std::string_view unread = std::string_view(*text_).substr(cursor_.position);
  if (unread.size() > longest_record) {
    throw InputError("{}:{}: the row is longer than 64 MiB; is a quote left open?", file_.name(),
                     cursor_.line);
  }
  const std::string_view piece = file_.take_piece();
  std::string text;
  text.reserve(unread.size() + piece.size());
  text += unread;
  const bool valid = !decoder_ || decoder_->decode(piece, text);
  if (!decoder_) text += piece;
  ended_ = file_.peek().empty();
  if (!valid || (ended_ && decoder_ && decoder_->is_inside_character())) {
    throw InputError("{}:{}: the bytes here are no character; data.encoding names the encoding",
                     file_.name(), cursor_.line + std::ranges::count(text, '\n'));
  }
  if (ended_ && text.ends_with('\x1A')) text.pop_back();  // DOS's end-of-file mark
  text_ = std::make_shared<std::string>(std::move(text));
  cursor_.position = 0;
}

bool RecordReader::split(char delimiter, Cursor& cursor, Record& record) const {
  if (cursor.position == text_->size()) return false;
  record.cells.clear();
  record.numbers.clear();
  record.line = cursor.line;
  record.flaw = nullptr;
  record.has_doubled_quote = false;
  Splitter splitter{text_->data() + cursor.position, text_->data() + text_->size(), delimiter,
                    decimal_ == delimiter ? '\0' : decimal_, record};
  splitter.run();
  const char* at = splitter.at;
  if (!ended_ && splitter.end - at < 2) return false;  // The row, or its CR LF, may go on.
  if (at != splitter.end) at += at[0] == '\r' && at[1] == '\n' ? 2 : 1;
  cursor = {static_cast<std::size_t>(at - text_->data()), cursor.line + splitter.inner_lines + 1};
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
    const std::size_t end = text_->find_first_of("\r\n", cursor_.position);
    if (!ended_ && (end == std::string::npos || end + 1 == text_->size())) {
      refill();
    } else if (end == std::string::npos) {
      cursor_ = {text_->size(), line};
    } else {
      cursor_ = {end + (text_->compare(end, 2, "\r\n") == 0 ? 2 : 1), cursor_.line + 1};
    }
  }
}

bool RecordReader::only_blanks_left() {
  while (text_->find_first_not_of(" \t\r\n", cursor_.position) == std::string::npos) {
    if (ended_) return true;
    refill();
  }
  return false;
}

}  // namespace nnrun
