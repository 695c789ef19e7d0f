#include "io/readers/record_batch.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>

#include "data/cells.hpp"
#include "data/limits.hpp"
#include "io/readers/short_number.hpp"

namespace nnrun {
namespace {

constexpr std::size_t window_size = 64;
/// A batch's memory was last in another core's cache, so it is fetched this early.
constexpr std::size_t cells_ahead = 128;

bool is_line_end(char c) { return c == '\n' || c == '\r'; }

/// Finds delimiters, quotes and control characters in a bit mask of the text. Where a cell ends is
/// then known before it is read, so that the processor works on several cells at once.
class StopFinder {
 public:
  StopFinder(const char* text, char delimiter) : delimiter_(delimiter) { look_at(text); }

  /// `from` never goes back.
  [[gnu::always_inline]] const char* next(const char* from) {
    while (true) {
      if (from >= window_ + window_size) look_at(from);
      if (const std::uint64_t stops = stops_ >> (from - window_))
        return from + std::countr_zero(stops);
      from = window_ + window_size;
    }
  }

 private:
  static std::uint64_t stops_in(const char* window, char delimiter) {
    std::array<std::uint8_t, window_size> is_stop;
    for (std::size_t i = 0; i < window_size; ++i)
      is_stop[i] = (window[i] == delimiter) | (window[i] == '"') |
                   (static_cast<unsigned char>(window[i]) <= '\r');
    std::uint64_t stops = 0;
    for (const auto eight : std::bit_cast<std::array<std::uint64_t, window_size / 8>>(is_stop)) {
      constexpr std::uint64_t gathers_in_top_byte = 0x0102040810204080;
      stops = stops >> 8 | (eight * gathers_in_top_byte & 0xFFULL << 56);
    }
    return stops;
  }

  [[gnu::always_inline]] void look_at(const char* window) {
    window_ = window;
    stops_ = stops_in(window, delimiter_);
  }

  const char* window_ = nullptr;
  std::uint64_t stops_ = 0;
  char delimiter_;
};

double other_number(std::string_view cell, char decimal) {
  // Most words and times show themselves at their end.
  if (cell.empty() || cell.back() > '9' || (cell.size() > 2 && cell.end()[-3] == ':')) return NAN;
  double number = 0;
  return parse_plain_number(cell, decimal, number) ? number : NAN;
}

}  // namespace

/// Walks over the records. NULs follow the text, and stop every scan. All of it is inlined, so that
/// its state stays in registers.
class RecordBatch::Splitter {
 public:
  Splitter(RecordBatch& batch, char delimiter)
      : batch_(batch),
        at_(batch.padded_text_.data()),
        end_(at_ + batch.text_size_),
        delimiter_(delimiter),
        stops_(at_, delimiter_) {}

  [[gnu::always_inline]] void run(std::size_t most) {
    for (std::uint32_t lines = 0; at_ != end_ && most > 0;) {
      const std::size_t first_cell = cell_count_;
      Bound& bound = batch_.bounds_.emplace_back();
      bound.lines = lines + 1;
      take_record(bound);
      if (at_ == end_ && !batch_.is_last_) return batch_.bounds_.pop_back();
      if (at_ != end_) at_ += at_[0] == '\r' && at_[1] == '\n' ? 2 : 1;
      bound.cells = static_cast<std::uint32_t>(cell_count_);
      lines = bound.lines;
      batch_.used_size_ = batch_.text_size_ - (end_ - at_);
      most -= std::any_of(cells_ + first_cell, cells_ + cell_count_,
                          [](std::string_view cell) { return !cell.empty(); });
    }
  }

 private:
  [[gnu::always_inline]] bool is_padding(char c) const {
    return c <= ' ' && (c == ' ' || (c == '\t' && delimiter_ != '\t'));
  }
  [[gnu::always_inline]] bool ends_cell(char c) const {
    return c == delimiter_ || is_line_end(c) || c == '\0' || (c == '\t' && delimiter_ == ' ');
  }
  [[gnu::always_inline]] void skip_padding() {
    while (is_padding(*at_)) ++at_;
  }

  /// Stops on the line end, or at the end of the text.
  [[gnu::always_inline]] void take_record(Bound& bound) {
    const std::size_t too_many_cells = cell_count_ + most_columns + 1;
    skip_padding();
    bound.starts_with_hash = *at_ == '#';
    while (true) {
      add_cell(*at_ == '"' ? quoted_cell(bound) : plain_cell());
      if (*at_ == delimiter_ && at_[1] > ' ' && cell_count_ < too_many_cells) [[likely]] {
        ++at_;
        continue;
      }
      if (*at_ == '\0' && at_ != end_) bound.flaw = nul_byte;
      if (cell_count_ == too_many_cells) bound.flaw = too_wide;
      if (!ends_cell(*at_) && !bound.flaw) bound.flaw = text_after_quote;
      if (bound.flaw) at_ = std::find_if(at_, end_, is_line_end);
      if (at_ == end_ || is_line_end(*at_)) return;
      ++at_;
      skip_padding();
      if (delimiter_ == ' ' && (at_ == end_ || is_line_end(*at_))) return;
    }
  }

  [[gnu::always_inline]] std::string_view plain_cell() {
    const char* start = at_;
    for (at_ = stops_.next(at_); !ends_cell(*at_);) at_ = stops_.next(at_ + 1);
    const char* stop = at_;
    while (stop > start && is_padding(stop[-1])) --stop;
    return {start, stop};
  }

  [[gnu::always_inline]] std::string_view quoted_cell(Bound& bound) {
    bound.has_quotes = true;
    const char* start = ++at_;
    for (; (at_ = stops_.next(at_)) != end_ && (*at_ != '"' || at_[1] == '"'); ++at_) {
      if (*at_ == '"') {
        bound.has_doubled_quote = true;
        ++at_;
      }
      bound.lines += *at_ == '\n' || (*at_ == '\r' && at_[1] != '\n');
    }
    const std::string_view cell = trimmed({start, at_});
    if (at_ == end_) {
      bound.flaw = open_quote;
      return cell;
    }
    ++at_;
    if (delimiter_ != ' ') skip_padding();
    return cell;
  }

  [[gnu::always_inline]] void add_cell(std::string_view cell) {
    if (cell_count_ == room_) [[unlikely]] {
      batch_.cells_.resize(std::max(batch_.cells_.size(), room_ + room_ / 2 + 2 * cells_ahead));
      room_ = batch_.cells_.size() - cells_ahead;
      cells_ = batch_.cells_.data();
    }
    __builtin_prefetch(cells_ + cell_count_ + cells_ahead, 1);
    cells_[cell_count_++] = cell;
  }

  RecordBatch& batch_;
  const char *at_, *end_;
  char delimiter_;
  StopFinder stops_;
  std::string_view* cells_ = nullptr;
  std::size_t cell_count_ = 0, room_ = 0;
};

std::size_t Record::used_width() const {
  std::size_t width = cells.size();
  while (width > 0 && cells[width - 1].empty()) --width;
  return width;
}

PlainRows RecordBatch::plain_rows(std::size_t first, std::size_t most, std::size_t width) const {
  const auto is_odd = [width](const Bound& start, const Bound& end) {
    return end.cells - start.cells != width || end.lines - start.lines != 1 || end.flaw ||
           end.has_doubled_quote || end.starts_with_hash;
  };
  const auto bounds = std::span(bounds_).subspan(first, std::min(most, size() - first) + 1);
  const auto odd = std::min(std::ranges::adjacent_find(bounds, is_odd), bounds.end() - 1);
  return {bounds[0].lines, static_cast<std::size_t>(odd - bounds.begin()), width,
          cells_.data() + bounds[0].cells, numbers_.data() + bounds[0].cells};
}

void RecordBatch::assign(std::string_view text, bool is_last) {
  padded_text_.clear();
  padded_text_.reserve(text.size() + window_size);
  padded_text_.append(text).append(window_size, '\0');
  text_size_ = text.size();
  is_last_ = is_last;
}

void RecordBatch::split(char delimiter, std::size_t most) {
  bounds_.resize(1);
  used_size_ = 0;
  Splitter(*this, delimiter).run(most);
  numbers_.resize(cells_.size());
}

void RecordBatch::parse(Punctuation punctuation) {
  split(punctuation.delimiter);
  double* out = numbers_.data();
  for (const std::string_view cell : std::span(cells_).first(bounds_.back().cells)) {
    __builtin_prefetch(out + cells_ahead, 1);
    double number = 0;
    const bool is_short = parse_short_number(cell, punctuation.decimal, number);
    *out++ = is_short ? number : other_number(cell, punctuation.decimal);
  }
}

}  // namespace nnrun
