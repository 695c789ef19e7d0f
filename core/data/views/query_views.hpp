#pragma once

#include "data/schema.hpp"
#include "data/views/frame.hpp"

// New rows, brought to the columns and the rate of those that a stored model was trained on.
namespace nnrun {

/// What the model looks for, and the columns to `keep`, by the names that `renames` gives them.
FrameRequest request_of(const Schema& schema, const Renames& renames,
                        std::span<const std::string> keep, DateOrder date_order);

/// The files side by side. Those that are named after an input come first, since they give the
/// rows.
Source joined_for(const Schema& schema, std::vector<Source> files);

/// One table's rows as the model reads them. A meter's file gets the names that it would have in a
/// join, and the rows are resampled if the model's were.
class ModelView {
 public:
  /// `rows`, the schema and `diagnostics` outlive it. Unless the rows are `live`, it may read them
  /// all.
  ModelView(RowReader& rows, const Schema& schema, const Renames& renames,
            std::span<const std::string> keep, DateOrder date_order, bool is_live,
            Diagnostics& diagnostics);

  RowReader& rows() const { return resampled_ ? *resampled_ : named_ ? *named_ : given_; }

 private:
  RowReader& given_;
  std::unique_ptr<RowReader> named_, resampled_;
};

}  // namespace nnrun
