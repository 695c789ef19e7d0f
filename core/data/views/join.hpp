#pragma once

#include "data/views/frame.hpp"

namespace nnrun {

/// "kettle" for "house1/kettle.dat.gz"
std::string channel_name(const std::filesystem::path& file);

/// The reader's rows, under the names that a join of this file alone would give its columns. Null
/// if it has no time.
std::unique_ptr<RowReader> open_channel(RowReader& reader, const FrameRequest& request);

/// Reads one of the files of a join. A column is named after the file where its own name won't do.
/// `earlier` holds the files before it, if there are any.
Frame read_frame_to_join(RowReader& reader, const Renames& renames, const Frame* earlier,
                         const FrameRequest& request, Diagnostics& diagnostics);

/// When a join's first file was read. Its files are resampled one by one, and a clock that is a
/// little off would put a reading in the period next to its partner's.
class Beat {
 public:
  explicit Beat(const Frame& first);

  /// Gives a reading the time of one within a quarter of a step, unless `other` is read more often.
  void align(Frame& other) const;

 private:
  double step_;
  std::vector<double> times_;  ///< Sorted
};

/// Gives each row of `frame` the columns of the reading in `other` that stands for its time: the
/// nearest within half a step, or else the last before, unless `other` has a gap there.
void join(Frame& frame, Frame other, Diagnostics& diagnostics);

}  // namespace nnrun
