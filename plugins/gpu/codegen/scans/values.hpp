#pragma once

#include <set>
#include <span>
#include <string>

#include "gpu/codegen/view.hpp"
#include "sdk/plan.hpp"

namespace nnrun::gpu {

/// Writes the elementwise work of a scan, for a thread that has one unit of one row. No other
/// thread touches what it writes. State stays in registers, and inputs are read while the products
/// run.
class ScanValues {
 public:
  /// Adds the buffers that it needs in memory to `buffers`.
  ScanValues(const sdk::Node& loop, const sdk::Plan& plan, std::set<int>& buffers)
      : loop_(loop), plan_(plan), buffers_(buffers) {}

  /// An expression for the operand's value at this place in the step.
  std::string read(const sdk::Operand& operand);
  void write(const sdk::Operand& operand, const std::string& value);
  void run_maps(std::span<const sdk::Node> maps);
  /// Ends the part of the step before its products, and returns that.
  std::string reach_products();
  /// Hands the state on to the next step, and returns the rest of this one.
  std::string end_step();

  const std::string& declarations() const { return declarations_; }
  const std::string& before_loop() const { return before_loop_; }
  /// The traffic with memory that goes on while the products run.
  std::string beside_products() const;

 private:
  struct Held {
    sdk::Operand operand;
    std::string name;
    bool is_streamed = false;  ///< The products' time refills it for the next step.
  };

  std::vector<Held>::iterator find(const sdk::Operand& operand);
  std::string declare(uint32_t type);
  Held load(const sdk::Operand& operand);

  const sdk::Node& loop_;
  const sdk::Plan& plan_;
  std::set<int>& buffers_;
  std::vector<Held> held_;
  std::vector<Held> carried_;  ///< Each variable with the operand that the next step finds in it
  std::string declarations_, before_loop_, code_;
  std::string stores_, reads_for_this_step_, reads_for_next_step_, hints_;
  bool is_after_products_ = false;
  int names_ = 0;
};

}  // namespace nnrun::gpu
