#pragma once

#include <memory>
#include <string>
#include <vector>

#include "io/matlab/mat_value.hpp"

namespace nnrun {

class MatSubsystem;

/// Whether a file with this start is a .mat file of version 5 to 7.3.
bool is_mat_file(std::string_view start);

/// A .mat file's variables, each read when it is asked for.
class MatFile {
 public:
  explicit MatFile(std::string name);
  MatFile(const MatFile&) = delete;
  MatFile& operator=(const MatFile&) = delete;
  ~MatFile();

  const std::string& name() const { return name_; }
  /// Version 7.3, whose objects can't be read.
  bool is_hdf5() const { return is_hdf5_; }
  /// Their names, kinds and shapes.
  const std::vector<MatVariable>& outlines() const { return outlines_; }
  /// Why some variables may be missing from those.
  const std::string& complaint() const { return complaint_; }

  MatValue read(std::size_t index) const;
  /// The fields of one struct or object, of either style. Of any other value there are none.
  MatObject object(const MatValue& value) const;

 private:
  struct Frame {
    std::size_t offset = 0, length = 0;
    bool is_compressed = false;
  };

  void list_frames();
  /// The element that a frame holds, or its first `most` bytes.
  std::string content_of(const Frame& frame, std::size_t most = SIZE_MAX) const;
  std::vector<MatVariable> ask_matio(const std::string& variable, std::size_t bytes,
                                     std::string& complaint) const;

  std::string name_, complaint_;
  std::size_t size_ = 0;
  bool is_hdf5_ = false, big_endian_ = false;
  std::vector<MatVariable> outlines_;
  std::vector<Frame> frames_;
  Frame subsystem_frame_;
  mutable std::unique_ptr<MatSubsystem> subsystem_;
};

}  // namespace nnrun
