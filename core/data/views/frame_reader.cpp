#include <algorithm>
#include <cmath>

#include "data/clock.hpp"
#include "data/views/computed_reader.hpp"

namespace nnrun {
namespace {

bool has_clock(double time) { return std::fmod(time, seconds_in_a_day) != 0; }

class FrameReader : public ComputedReader {
 public:
  explicit FrameReader(Frame frame)
      : ComputedReader(frame, std::ranges::any_of(frame.times, has_clock)),
        frame_(std::move(frame)),
        cells_(frame_.columns.size()) {
    for (std::size_t block = 0; block < frame_.blocks.size(); ++block) {
      const RawColumns& held = frame_.blocks[block].cells;
      cursors_.emplace_back(held.store());
      for (std::size_t i = 0; i < held.columns().size(); ++i) {
        const std::optional<std::size_t> position = frame_.blocks[block].positions[i];
        if (position && !held.has_overflowed(i)) cells_[*position] = {block, i};
      }
    }
    values_.resize(cursors_.size());
  }

  bool next() override {
    if (++row_ >= frame_.rows()) return false;
    std::ranges::fill(values_, std::span<const double>());
    return true;
  }
  std::size_t line() const override { return frame_.places.line_of(frame_.sources[row_]); }
  std::size_t number() const override { return frame_.places.number_in_file(frame_.sources[row_]); }

  std::vector<DataFile> finish() override { return frame_.files; }

 private:
  const std::vector<std::string>* words_of(std::size_t column) const override {
    if (!cells_[column]) return nullptr;
    const auto [block, index] = *cells_[column];
    const RawColumns& held = frame_.blocks[block].cells;
    return held.columns()[index].is_text ? &held.words(index) : nullptr;
  }

  double value_in(std::size_t column) override {
    if (columns_[column].is_time) return frame_.is_timed[row_] ? frame_.times[row_] : NAN;
    if (!cells_[column]) return NAN;
    const auto [block, index] = *cells_[column];
    const std::uint32_t row = frame_.blocks[block].rows[row_];
    if (row == Frame::no_row) return NAN;
    if (values_[block].empty()) values_[block] = cursors_[block].read(row);
    return values_[block][index];
  }

  Frame frame_;
  /// For each column, its block and its index there.
  std::vector<std::optional<std::pair<std::size_t, std::size_t>>> cells_;
  std::vector<RowStore::Cursor> cursors_;
  std::vector<std::span<const double>> values_;  ///< Of each block, once they have been asked for
  std::size_t row_ = SIZE_MAX;
};

}  // namespace

std::unique_ptr<RowReader> open_frame(Frame frame) {
  return std::make_unique<FrameReader>(std::move(frame));
}

}  // namespace nnrun
