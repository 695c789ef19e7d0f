#include "io/readers/records.hpp"

#include <algorithm>
#include <memory>
#include <ranges>
#include <utility>

#include "base/error.hpp"
#include "data/cells.hpp"

namespace nnrun {
namespace {

constexpr std::size_t longest_record = 64 << 20;
constexpr std::size_t fewest_sample_lines = 40;
/// More would only wait for the one thread that takes the records.
constexpr std::size_t most_batches_ahead = 4;
constexpr std::string_view line_ends = "\r\n";

bool is_enough_to_sample(std::string_view text) {
  std::size_t end = 0;
  for (std::size_t line = 0; line < fewest_sample_lines; ++line, ++end) {
    end = text.find_first_of(line_ends, end);
    if (end == text.npos) return text.size() > longest_record / 2;
  }
  return true;
}

/// A stream can't wait for more than its first row: a line with a number in it, or else the third.
bool reaches_a_row(std::string_view text) {
  for (int lines = 0; !text.empty();) {
    std::string_view line = text.substr(0, text.find_first_of(line_ends));
    text.remove_prefix(std::min(line.size() + 1, text.size()));
    if (line.empty() || line.starts_with('#')) continue;
    if (++lines == 3) return true;
    // Names and titles may have numbers in them, but aren't numbers throughout.
    bool has_number = false, has_word = false;
    while (!line.empty()) {
      const std::string_view cell = line.substr(0, line.find_first_of(",;\t |"));
      line.remove_prefix(std::min(cell.size() + 1, line.size()));
      has_number |= is_value(kind_of(cell));
      has_word |= kind_of(cell) == CellKind::text;
    }
    if (has_number && (lines > 1 || !has_word)) return true;
  }
  return false;
}

/// Where the line ends that has a CR or an LF at `position`.
std::size_t after_line_end(std::string_view text, std::size_t position) {
  return position + (text.substr(position, 2) == line_ends ? 2 : 1);
}

/// About `size` bytes from the start of `text`: whole lines, unless the first is longer.
std::string_view first_lines(std::string_view text, std::size_t size) {
  const std::size_t end = text.substr(0, size).find_last_of(line_ends);
  return text.substr(0, end == text.npos ? size : after_line_end(text, end));
}

}  // namespace

RecordReader::RecordReader(InputFile& file, Encoding encoding, std::size_t batch_size)
    : name_(file.name()), text_(file, encoding), batch_size_(batch_size) {}

void RecordReader::skip_to_line(std::size_t line) {
  while (line_ < line) {
    const std::string_view text = text_.at_hand();
    if (const std::size_t end = text.find_first_of(line_ends); end != text.npos) {
      text_.pass(after_line_end(text, end));
      ++line_;
    } else {
      text_.pass(text.size());
      if (!text_.read_on()) return;
    }
  }
}

std::vector<Record> RecordReader::sample(char delimiter, std::size_t most) {
  const auto is_enough = text_.is_live() ? reaches_a_row : is_enough_to_sample;
  while (!is_enough(text_.at_hand()) && text_.read_on()) continue;
  if (text_.is_damaged()) refuse_bytes_after(text_.at_hand());
  batch_.assign(text_.at_hand(), text_.is_whole());
  batch_.split(delimiter, most);
  std::vector<Record> records;
  for (std::size_t i = 0; i < batch_.size() && records.size() < most; ++i) {
    Record record;
    batch_.get(i, line_, record);
    if (record.flaw || record.used_width() > 0) records.push_back(record);
  }
  return records;
}

void RecordReader::start(Punctuation punctuation) {
  punctuation_ = punctuation;
  batch_ = {};
  first_line_ = line_;
}

void RecordReader::rewind() {
  is_kept_ = true;
  passed_.push_back(std::move(batch_));
  std::ranges::move(passed_ | std::views::reverse, std::front_inserter(to_repeat_));
  passed_.clear();
  repeat_batch();
  line_ = first_line_;
  taken_ = 0;
}

std::vector<Record> RecordReader::last_records(std::size_t most) {
  std::vector<Record> records(std::min(most, batch_.size()));
  for (std::size_t index = batch_.size() - records.size(); Record & record : records)
    batch_.get(index++, line_, record);
  return records;
}

void RecordReader::repeat_batch() {
  batch_ = std::move(to_repeat_.front());
  to_repeat_.pop_front();
}

void RecordReader::take_batch() {
  line_ += batch_.lines();
  taken_ = 0;
  std::string joined(batch_.rest());
  if (joined.size() > longest_record)
    throw InputError("{}:{}: the row is longer than 64 MiB; is a quote left open?", name_, line_);
  if (is_kept_) passed_.push_back(std::exchange(batch_, {}));
  if (!to_repeat_.empty()) return repeat_batch();
  await_batch(joined);
  if (joined.empty()) return;
  // Doubling keeps the time for a long record linear.
  const std::size_t wanted = text_.is_live() ? 0 : std::min(2 * joined.size(), longest_record + 1);
  while ((joined += batch_.text()).size() < wanted && !batch_.is_last()) await_batch(joined);
  batch_.assign(joined, batch_.is_last());
  batch_.parse(punctuation_);
}

void RecordReader::await_batch(std::string_view open_record) {
  spare_ = std::exchange(batch_, {});
  try {
    while (has_more_text_ && ahead_.size() < (text_.is_live() ? 1 : most_batches_ahead))
      split_ahead();
  } catch (const Error&) {
    failure_ = std::current_exception();
    has_more_text_ = false;
  }
  if (ahead_.empty()) failure_ ? std::rethrow_exception(failure_) : refuse_bytes_after(open_record);
  batch_ = ahead_.front().get();
  ahead_.pop_front();
}

void RecordReader::split_ahead() {
  // Until the end is known, so much stays back that the last batch will hold a footer.
  const std::size_t tail = text_.is_live() ? 0 : batch_size_ / 4;
  while (text_.at_hand().size() <= 3 * tail && text_.read_on()) continue;
  std::string_view text = text_.at_hand();
  const bool may_be_last = text_.is_whole() || text_.is_damaged() || tail == 0;
  if (!may_be_last || text.size() > batch_size_ + tail)
    text = first_lines(text, std::min(batch_size_, text.size() - tail));
  const bool is_all = text.size() == text_.at_hand().size();
  const auto batch = std::make_shared<RecordBatch>(std::exchange(spare_, {}));
  batch->assign(text, is_all && text_.is_whole());
  text_.pass(text.size());
  has_more_text_ = !is_all || !(text_.is_whole() || text_.is_damaged());
  // A small file needs no thread, and one that can't be started is done without.
  const auto policy = has_more_text_ && !text_.is_live()
                          ? std::launch::async | std::launch::deferred
                          : std::launch::deferred;
  ahead_.push_back(std::async(policy, [batch, punctuation = punctuation_] {
    batch->parse(punctuation);
    return std::move(*batch);
  }));
}

void RecordReader::refuse_bytes_after(std::string_view text) const {
  throw InputError("{}:{}: the bytes here are no character; data.encoding names the encoding",
                   name_, line_ + std::ranges::count(text, '\n'));
}

}  // namespace nnrun
