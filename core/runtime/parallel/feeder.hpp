#pragma once

#include <future>
#include <set>

#include "runtime/parallel/program_slice.hpp"
#include "runtime/parallel/streamed_data.hpp"

namespace nnrun {

/// Streamed tables, by their buffers in a program.
using RowSources = std::map<int32_t, RowSource>;

/// Brings a passage the rows that it would gather from tables on the host. The device lists them,
/// by running only the instructions that lead to the indices. The host collects and uploads them
/// while the device works on earlier ones.
class Feeder {
 public:
  /// Rewrites the passage to read the rows that were delivered last.
  Feeder(const Device& device, int64_t members, Passage& passage, const RowSources& sources,
         StreamedData& data);

  /// The bound buffers that the indices depend on.
  const std::set<int32_t>& inputs() const { return inputs_; }

  /// Waits for the device, and starts to collect the rows for this position.
  void order(const Position& position);
  /// Nothing else has been delivered to the workspace since the order.
  void deliver();

 private:
  /// What one gather takes, for one member.
  struct Load {
    RowSource source;
    Type type;
    int64_t table_rows, width;
    int64_t first_index, rows;
    Memory inbox, stage;
    std::vector<std::byte> bytes;  ///< Of all members
  };

  /// Appends a load, and returns the gather's stand-in.
  nnrun_instruction take_over(const nnrun_instruction& gather, const Operand& slots,
                              Passage& passage, const RowSource& source, StreamedData& data);
  void prepare_unloading();
  void collect(std::vector<int32_t> indices);

  Device device_;
  int64_t members_;
  std::vector<Load> loads_;
  int64_t index_count_ = 0;  ///< For one member
  std::set<int32_t> inputs_;
  std::optional<Memory> indices_;
  std::optional<ProgramSlice> listing_, unloading_;
  std::future<void> collected_;
};

}  // namespace nnrun
