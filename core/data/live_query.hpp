#pragma once

#include <memory>
#include <span>

#include "data/query.hpp"

namespace nnrun {

/// `read_query` for rows that come one at a time. Its memory doesn't grow with them. What it has to
/// say of many rows, it says of the first.
class LiveQuery {
 public:
  /// `options.reach` is set, and `diagnostics` outlive this.
  LiveQuery(Schema schema, QueryOptions options, Diagnostics& diagnostics);
  LiveQuery(LiveQuery&&) noexcept;
  ~LiveQuery();

  /// `add_row` then takes this reader's current row. Its rows go on with the sequences so far,
  /// and are those of a `ModelView`.
  void follow(RowReader& reader, const Renames& renames, DateOrder date_order);
  void add_row();
  /// The next step of the latest row's sequence, in the user's units. A text input is its
  /// category's index, and NaN is a missing value. `measured` is empty, or has each target,
  /// which feedback then carries.
  void add_step(std::span<const double> inputs, std::span<const double> measured);
  /// Ends every sequence.
  void end();

  /// The rows that can be predicted by now; perhaps none.
  Query take();

 private:
  class Feeder;
  std::unique_ptr<Feeder> feeder_;
};

}  // namespace nnrun
