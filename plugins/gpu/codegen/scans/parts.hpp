#pragma once

#include "gpu/codegen/expressions.hpp"
#include "gpu/schedule/scan_tiling.hpp"

// A scan's work-group takes some units of some rows through all steps. For the maps, a thread has
// one point. For the products, a worker has a few chains of one block of one product. Vectors, the
// chains' starts and their results pass through shared memory.
namespace nnrun::gpu {

/// What all parts of a scan's kernel know of a thread.
struct ScanThread {
  const ScanTiling& scan;
  Expr vectors, results;  ///< In shared memory
  Expr team, first_unit;
  Expr place, unit;  ///< Of its point

  int64_t points() const { return int64_t{scan.rows} * scan.units; }
};

/// Passes a step's vectors to the workers.
class ScanExchange {
 public:
  /// A team of several work-groups needs `mailboxes`, which start empty.
  ScanExchange(Code& code, const ScanThread& thread, const std::vector<Operand>& mailboxes);

  /// The thread's element of each vector. A barrier must follow, and then `tidy`.
  void publish(const std::vector<Expr>& values);
  void tidy();

 private:
  Expr own_place_in(const Expr& mailbox) const;
  void receive(const Expr& mailbox);

  Code& code_;
  const ScanThread& thread_;
  const ScanTiling& scan_;
  Expr mailboxes_;
  Expr exchanges_;  ///< Modulo 3
};

/// A worker's part in the products.
class ScanProducts {
 public:
  ScanProducts(Code& code, const ScanThread& thread, bool unrolls);

  /// Brings the weights on chip, a line for each unit.
  void load_weights();
  void run_step();

 private:
  Expr weight(const Expr& product, const Expr& unit, const Expr& term) const;
  void read_quads(const Expr& registers, const Expr& lines, int64_t count, int64_t apart);
  void multiply();

  Code& code_;
  const ScanThread& thread_;
  const ScanTiling& scan_;
  int64_t down_, across_;  ///< The workers of a chain
  int64_t unroll_;
  Expr worker_, own_chain_, product_, first_term_, own_row_, own_unit_, weights_;
};

}  // namespace nnrun::gpu
