#pragma once

#include <span>

#include "gpu/codegen/expressions.hpp"
#include "gpu/codegen/view.hpp"
#include "sdk/plan.hpp"

namespace nnrun::gpu {

/// Writes the elementwise work of a scan, for a thread that has one unit of one row. No other
/// thread touches what it writes. State stays in registers, and inputs are read while the products
/// run.
class ScanValues {
 public:
  ScanValues(const sdk::Node& loop, const sdk::Plan& plan) : loop_(loop), plan_(plan) {}

  /// The operand's value at this place in the step.
  Expr read(const sdk::Operand& operand);
  void write(const sdk::Operand& operand, const Expr& value);
  void run_maps(std::span<const sdk::Node> maps);
  /// Ends the part of the step before its products, and returns that.
  Code reach_products();
  /// Hands the state on to the next step, and returns the rest of this one.
  Code end_step();

  const Code& declarations() const { return declarations_; }
  const Code& before_loop() const { return before_loop_; }
  /// The traffic with memory that goes on while the products run.
  Code beside_products() const;

 private:
  struct Held {
    sdk::Operand operand;
    Expr variable;
    bool is_streamed = false;  ///< The products' time refills it for the next step.
  };

  std::vector<Held>::iterator find(const sdk::Operand& operand);
  Expr declare(const Operand& operand);
  Held load(const sdk::Operand& operand);

  const sdk::Node& loop_;
  const sdk::Plan& plan_;
  std::vector<Held> held_;
  std::vector<Held> carried_;  ///< Each variable with the operand that the next step finds in it
  Code declarations_, before_loop_, code_;
  Code stores_, reads_for_this_step_, reads_for_next_step_, hints_;
  bool is_after_products_ = false;
};

}  // namespace nnrun::gpu
