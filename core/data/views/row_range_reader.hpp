#pragma once

#include <algorithm>

#include "base/facts.hpp"
#include "data/views/forwarding_reader.hpp"

namespace nnrun {

/// A range of another reader's rows. No cell outside it is looked at.
class RowRangeReader : public ForwardingReader {
 public:
  RowRangeReader(RowReader& inner, RowRange range, const SettingBase& key)
      : ForwardingReader(inner), range_(range), key_(key) {
    if (origin_.steps == 0 || range.is_all()) return;
    key.refuse(fmt::format("{} is read as whole sequences, so it has no `rows`", origin_.file));
  }

  bool next() override {
    skip_to(range_.first - 1);
    if (passed_ < range_.last && advance()) return true;
    skip_to(SIZE_MAX);  // The file's digest covers all of it.
    const std::size_t needed = range_.last == SIZE_MAX ? range_.first : range_.last;
    if (passed_ >= needed || range_.is_all()) return false;
    key_.refuse(fmt::format("there is no row {}; {} has {} of data", needed, origin_.file,
                            counted(passed_, "row")));
  }
  std::size_t number() const override { return passed_; }
  bool ends_in_totals() const override { return passed_ <= range_.last && inner_.ends_in_totals(); }
  PlainRows plain_rows(std::size_t most) const override {
    return passed_ < range_.last ? inner_.plain_rows(std::min(most, range_.last - passed_))
                                 : PlainRows{};
  }
  void pass(std::size_t plain_rows) override {
    inner_.pass(plain_rows);
    passed_ += plain_rows;
  }

 private:
  bool advance() {
    is_over_ = is_over_ || !inner_.next();
    passed_ += is_over_ ? 0 : 1;
    return !is_over_;
  }
  void skip_to(std::size_t row) {
    while (passed_ < row && advance()) continue;
  }

  RowRange range_;
  const SettingBase& key_;
  std::size_t passed_ = 0;
  bool is_over_ = false;
};

}  // namespace nnrun
