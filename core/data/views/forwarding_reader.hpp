#pragma once

#include "data/reader.hpp"

namespace nnrun {

/// Another reader's rows as they are. A view overrides what it changes.
class ForwardingReader : public RowReader {
 public:
  explicit ForwardingReader(RowReader& inner) : inner_(inner) {
    columns_ = inner.columns();
    origin_ = inner.origin();
    has_header_ = inner.has_header();
  }

  bool next() override { return inner_.next(); }
  std::size_t line() const override { return inner_.line(); }
  std::size_t number() const override { return inner_.number(); }
  bool is_padding() const override { return inner_.is_padding(); }
  bool numbers(std::span<const std::size_t> columns, double* out) override {
    return inner_.numbers(columns, out);
  }
  std::string_view text(std::size_t column) override { return inner_.text(column); }
  bool ends_in_totals() const override { return inner_.ends_in_totals(); }
  PlainRows plain_rows(std::size_t most) const override { return inner_.plain_rows(most); }
  void pass(std::size_t plain_rows) override { inner_.pass(plain_rows); }
  std::shared_ptr<const BorrowedRows> mapped_rows() const override { return inner_.mapped_rows(); }
  std::vector<DataFile> finish() override { return inner_.finish(); }

 protected:
  RowReader& inner_;
};

}  // namespace nnrun
