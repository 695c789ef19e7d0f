#pragma once

#include <vector>

#include "cpu/schedule/cost_model.hpp"
#include "sdk/plan.hpp"

// How a row group keeps its values: with a row in each lane, or row-major, with a row's units in
// the lanes. The first suits any width, and the second any number of rows.
namespace nnrun::cpu {

/// The independent loop whose iterations are a group's rows.
struct RowLoop {
  int depth = 0;
  int64_t count = 1;
  const std::vector<sdk::Buffer>& buffers;
  const std::vector<bool>* is_private = nullptr;  ///< Of the buffers, once there is a plan.

  int axis() const { return NNRUN_AXIS_LOOP + depth; }
  bool is_shared(const sdk::Operand& operand) const {
    return operand.buffer < 0 ||
           (operand.stride[axis()] == 0 && buffers[operand.buffer].depth <= depth);
  }
  /// The elements of a product's factor that all rows share.
  double weights_of(const sdk::Node& node) const;
};

RowLoop row_loop_of(const sdk::Group& group, const sdk::Plan& plan);

/// The elements of a leaf's largest operand.
double largest_operand(const sdk::Node& node);

/// For `rows` on one thread.
double cycles_of_rows(const std::vector<sdk::Node>& body, const RowLoop& loop, int64_t rows,
                      bool is_row_major, const Target& target);

/// Whether all the values of a body are to be row-major, if so many threads share its rows.
bool prefers_row_major(const std::vector<sdk::Node>& body, const RowLoop& loop, int64_t threads,
                       const Target& target);

// The most rows that a body takes at a time, in either layout.
int64_t tile_in_lanes(const std::vector<sdk::Node>& body, const RowLoop& loop);
int64_t row_major_tile(const std::vector<sdk::Node>& body, const RowLoop& loop);

}  // namespace nnrun::cpu
