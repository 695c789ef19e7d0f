#pragma once

#include <optional>

#include "gpu/row_memory.hpp"
#include "sdk/access.hpp"

namespace nnrun::gpu {

/// The most registers in which a thread holds its part of one value.
inline constexpr int most_slots = 4;

/// Element e of a value is in slot e / threads of thread e % threads. A value of one element is in
/// every thread. Threads past the end repeat the last element.
using Slots = std::vector<std::string>;

/// The text of a row kernel, in the sections that reads can be moved up to.
struct RowCode {
  std::string before_rows;
  std::string row_start;
  std::string before_loop;  ///< Before the outermost of the open inner loops.
  std::string body;
};

/// Writes the reads and writes of a row kernel. It remembers which views are in registers, so that
/// values pass from instruction to instruction there, and it moves reads out of loops.
class RowValues {
 public:
  RowValues(const sdk::Group& group, const Target& target, int threads, RowMemory& memory,
            RowCode& code);

  /// The point of a thread's element in one slot of an m x n value.
  Point point_of(int64_t m, int64_t n, int slot) const;
  int slots_of(int64_t m, int64_t n) const;
  std::string new_name();

  /// An input of `node` that is no term, with a slot for each of the node's.
  Slots read(const Node& node, const Operand& operand);
  /// A sum's term at the variable k, for each slot; and whether k must be known when compiling.
  Slots read_term(const Node& sum, const Operand& term, bool& needs_unrolling);
  /// Call it between a sum's `read_term`s and its code.
  void begin_sum();
  /// Readies a buffer that is about to be read at places not known now.
  Operand read_in_place(const Operand& operand);
  void write(const Node& node, const Slots& values);

  void enter_loop(const Node& loop);
  void leave_loop();

 private:
  /// An m x n view, in the one form that all equal views share.
  struct View {
    Operand operand;
    int64_t m = 1, n = 1;
    View(const Operand& given, int64_t rows, int64_t columns);
    bool operator==(const View& other) const;
  };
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
  };

  Held* find(const View& view);
  Held& load(const View& view);
  void store(const Operand& placed, const View& view, const Slots& values);
  std::string* earlier_section(const Operand& operand, int64_t registers);
  std::optional<Slots> hoist_term(const Node& sum, const Operand& term);
  int stage(const View& vector);
  static sdk::Access access_of(const View& view);

  const Target& target_;
  int threads_;
  int row_axis_;
  RowMemory& memory_;
  RowCode& code_;
  std::set<int> written_;
  std::vector<OpenLoop> loops_;
  std::vector<Held> held_;
  int64_t spare_registers_;
  std::vector<int> open_terms_;  ///< The buffers that the coming sum reads as it runs.
  int names_ = 0;
};

/// The axis of the loop whose iterations are a group's rows.
int row_axis(const sdk::Group& group);

}  // namespace nnrun::gpu
