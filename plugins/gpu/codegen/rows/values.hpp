#pragma once

#include <optional>

#include "gpu/codegen/rows/memory.hpp"
#include "gpu/codegen/view.hpp"
#include "gpu/schedule/cost_model.hpp"

namespace nnrun::gpu {

/// Element e of a value is in slot e / threads of thread e % threads. A value of one element is in
/// every thread. Threads past the end repeat the last element.
using Slots = std::vector<Expr>;

/// A row kernel, in the sections that reads can be moved up to.
struct RowCode {
  Code before_rows;
  Code row_start;
  Code before_loop;  ///< Before the outermost of the open inner loops.
  Code body;
};

/// The views that a loop has in registers as an iteration starts.
struct LoopPlan {
  std::vector<View> carried;     ///< The iteration before had them at its end.
  std::vector<View> prefetched;  ///< The iteration before asked memory for them at its start.
};
/// By the loop's place in the program.
using LoopPlans = std::map<int, LoopPlan>;

/// Writes the reads and writes of a row kernel. It remembers which views are in registers, so that
/// values pass from instruction to instruction there, and it moves reads out of loops.
class RowValues {
 public:
  RowValues(const sdk::Group& group, const Target& target, int threads, RowMemory& memory,
            RowCode& code, const LoopPlans& loop_plans);

  /// The point of a thread's element in one slot of an m x n value.
  Point point_of(int64_t m, int64_t n, int slot) const;
  int slots_of(int64_t m, int64_t n) const;

  /// An input of `node` that is no term, with a slot for each of the node's.
  Slots read(const Node& node, const Operand& operand);
  /// A sum's term at `var::k`, for each slot; and whether k must be known when compiling.
  Slots read_term(const Node& sum, const Operand& term, bool& needs_unrolling);
  /// Call it between a sum's `read_term`s and its code.
  void begin_sum();
  /// Readies a buffer that is about to be read at places not known now.
  Operand read_in_place(const Operand& operand);
  void write(const Node& node, const Slots& values);

  /// These write the loop's first and last lines too.
  void enter_loop(const Node& loop);
  void leave_loop();
  /// What a next draft should do in each loop.
  const LoopPlans& better_loop_plans() const { return better_loop_plans_; }

 private:
  struct Held {
    View view;
    Slots slots;
    int staging_area = -1;  ///< Where all threads can read it, if anywhere.
  };
  struct OpenLoop {
    const Node* node;
    std::set<int> written;
    std::vector<Held> held_outside;
    int64_t registers_outside;
    Code code_before;
    /// Each carried view with the variables that hold it for the next iteration.
    std::vector<std::pair<View, Slots>> carried;
    /// The views that the body read from memory.
    std::vector<View> loaded;
  };

  Held* find(const View& view);
  Held& load(const View& view);
  void store(const Operand& placed, const View& view, const Slots& values);
  bool is_steady(const Operand& operand) const;
  Code* earlier_section(const Operand& operand, int64_t registers);
  /// As `read_whole_term`, in an earlier section. Empty if none can take the term.
  std::vector<Expr> hoist_term(const Node& sum, const Operand& term);
  std::optional<Slots> cache_term(const Node& sum, const Operand& term, bool& needs_unrolling);
  /// For each slot, an array of registers with all its terms.
  std::vector<Expr> read_whole_term(const Node& sum, const Operand& term, Code& section);
  int stage(const View& vector);
  Expr read_scalars(Operand term, int64_t count);
  Slots start_carrying(const View& view, const Node& loop);
  void read_next(const View& view, const Node& loop, const Slots& into);
  void plan_loop(const OpenLoop& loop);

  const Target& target_;
  int threads_;
  int row_axis_;
  RowMemory& memory_;
  RowCode& code_;
  const LoopPlans& loop_plans_;
  LoopPlans better_loop_plans_;
  std::set<int> written_;
  std::vector<OpenLoop> loops_;
  std::vector<Held> held_;
  int64_t spare_registers_;
  std::vector<int> open_terms_;  ///< The buffers that the coming sum reads as it runs.
};

std::set<int> buffers_written(const std::vector<Node>& nodes);
/// The axis of the loop whose iterations are a group's rows.
int row_axis(const sdk::Group& group);

}  // namespace nnrun::gpu
