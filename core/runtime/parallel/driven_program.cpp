#include "runtime/parallel/driven_program.hpp"

#include <algorithm>

namespace nnrun {
namespace {

/// A stretch of instructions that runs as a whole, an exchange, or a loop over such parts.
struct CutPart {
  size_t first = 0, end = 0;
  std::vector<int64_t> loops;  ///< The counts of those around it
  std::vector<CutPart> body;

  std::set<int32_t> writes;
  std::optional<ProgramSlice> program_slice;
  std::unique_ptr<Feeder> feeder;
  std::vector<Transfer> sends, receives;
};

struct PartRun {
  CutPart* part;
  Position position;
};

class DrivenProgram {
 public:
  DrivenProgram(NamedProgram program, ExecutionContext context)
      : program_(std::move(program)), context_(std::move(context)) {
    parts_ = cut(0, instructions().size(), {});
    bind_crossing_locals();
    for_each_leaf(parts_, [&](CutPart& part) { prepare(part); });
  }

  void run(uint64_t first, uint64_t end) {
    std::vector<PartRun> turns;
    list_turns(parts_, {.first = first, .end = end}, turns);
    const PartRun* ordered = nullptr;
    for (const PartRun& turn : turns) {
      CutPart& part = *turn.part;
      if (part.feeder) {
        if (ordered != &turn) part.feeder->order(turn.position);
        part.feeder->deliver();
        ordered = next_to_feed(std::span(turns).subspan(&turn - turns.data()));
        if (ordered != nullptr) ordered->part->feeder->order(ordered->position);
      }
      part.program_slice ? part.program_slice->run(turn.position) : exchange(part);
    }
  }

 private:
  const Instructions& instructions() const { return program_.instructions(); }
  std::span<const nnrun_instruction> instructions(size_t first, size_t end) const {
    return std::span(instructions()).subspan(first, end - first);
  }

  const Exchange* exchange_at(size_t index) const {
    const auto found = program_.exchanges().find(index);
    return found == program_.exchanges().end() ? nullptr : &found->second;
  }

  bool streams(size_t first, size_t end) const {
    return std::ranges::any_of(instructions(first, end), [&](const nnrun_instruction& it) {
      return context_.sources.contains(it.in[0].buffer);
    });
  }

  bool must_be_driven(size_t index) const {
    const nnrun_instruction& it = instructions()[index];
    if (it.opcode != NNRUN_LOOP || (it.flags & NNRUN_INDEPENDENT) != 0) return false;
    const size_t end = end_of(instructions(), index);
    const auto next = program_.exchanges().upper_bound(index);
    return (next != program_.exchanges().end() && next->first < end) || streams(index, end);
  }

  std::vector<CutPart> cut(size_t first, size_t end, const std::vector<int64_t>& loops) const {
    std::vector<CutPart> parts;
    bool can_grow = false;
    for (size_t index = first, next = 0; index < end; index = next) {
      next = end_of(instructions(), index);
      const bool is_driven = must_be_driven(index);
      const bool is_plain = !is_driven && exchange_at(index) == nullptr;
      // A part's rows are all on the device at once, so it gathers in one place only.
      if (!can_grow || !is_plain || (streams(index, next) && streams(parts.back().first, index))) {
        parts.push_back({.first = index, .loops = loops});
      }
      parts.back().end = next;
      can_grow = is_plain;
      if (!is_driven) continue;
      std::vector<int64_t> inner = loops;
      inner.push_back(instructions()[index].count);
      parts.back().body = cut(index + 1, next, inner);
    }
    return parts;
  }

  static void for_each_leaf(std::vector<CutPart>& parts,
                            const std::function<void(CutPart&)>& visit) {
    for (CutPart& part : parts) part.body.empty() ? visit(part) : for_each_leaf(part.body, visit);
  }

  void bind_crossing_locals() {
    std::map<int32_t, const CutPart*> users;
    for_each_leaf(parts_, [&](const CutPart& part) {
      for_each_operand(instructions(part.first, part.end), [&](const nnrun_operand& operand) {
        if (users.emplace(operand.buffer, &part).first->second != &part) bind(operand.buffer);
      });
    });
    for (const auto& [index, exchange] : program_.exchanges()) {
      for (const Parcel& parcel : exchange.sends) bind(parcel.first.buffer);
      for (const Parcel& parcel : exchange.receives) bind(parcel.first.buffer);
    }
  }

  void bind(int32_t index) {
    if (index < 0 || program_.buffers()[index].storage == NNRUN_BOUND) return;
    nnrun_buffer& buffer = program_.buffers()[index];
    buffer.storage = NNRUN_BOUND;
    const uint64_t bytes = context_.members * buffer.count * nnrun_type_size(buffer.type);
    context_.bindings.emplace(index, context_.device.allocate(bytes));
  }

  std::vector<Transfer> transfers_for(const std::vector<Parcel>& parcels) const {
    std::vector<Transfer> transfers;
    for (const auto& [peer, first, count] : parcels) {
      const uint64_t size = nnrun_type_size(first.type);
      for (int64_t member = 0; count > 0 && member < context_.members; ++member) {
        const int64_t offset = member * program_.buffers()[first.buffer].count + first.offset;
        transfers.push_back(
            {peer, context_.bindings.at(first.buffer), offset * size, count * size});
      }
    }
    return transfers;
  }

  void prepare(CutPart& part) const {
    if (const Exchange* exchange = exchange_at(part.first)) {
      part.sends = transfers_for(exchange->sends);
      part.receives = transfers_for(exchange->receives);
      if (!part.sends.empty() && context_.link) context_.link->note_work();
      for (const Parcel& parcel : exchange->receives) part.writes.insert(parcel.first.buffer);
      return;
    }
    Passage passage{program_, context_.bindings, part.loops};
    const std::span own = instructions(part.first, part.end);
    passage.program.instructions().assign(own.begin(), own.end());
    for (const nnrun_instruction& it : own) part.writes.insert(it.out.buffer);
    if (streams(part.first, part.end)) {
      part.feeder = std::make_unique<Feeder>(context_.device, context_.members, passage,
                                             context_.sources, *context_.streamed);
    }
    part.program_slice.emplace(context_.device, context_.members, std::move(passage));
  }

  void list_turns(std::vector<CutPart>& parts, Position position,
                  std::vector<PartRun>& turns) const {
    for (CutPart& part : parts) {
      if (part.body.empty()) {
        turns.push_back({&part, position});
        continue;
      }
      const nnrun_instruction& loop = instructions()[part.first];
      const bool is_ranged = (loop.flags & NNRUN_RANGED) != 0;
      const uint64_t end = std::min<uint64_t>(loop.count, is_ranged ? position.end : UINT64_MAX);
      for (uint64_t iteration = is_ranged ? position.first : 0; iteration < end; ++iteration) {
        position.iterations[part.loops.size()] = static_cast<int64_t>(iteration);
        list_turns(part.body, position, turns);
      }
    }
  }

  /// The next turn after the first that takes rows, if it is already settled which.
  static const PartRun* next_to_feed(std::span<const PartRun> turns) {
    const auto next = std::find_if(turns.begin() + 1, turns.end(), [](const PartRun& turn) {
      return turn.part->feeder != nullptr;
    });
    if (next == turns.end()) return nullptr;
    for (const int32_t input : next->part->feeder->inputs()) {
      const auto writes_it = [&](const PartRun& turn) { return turn.part->writes.contains(input); };
      if (std::any_of(turns.begin(), next, writes_it)) return nullptr;
    }
    return &*next;
  }

  void exchange(const CutPart& part) const {
    const Exchange& it = *exchange_at(part.first);
    if (!it.sends.empty() || !it.receives.empty()) context_.link->begin(part.sends, part.receives);
    if (it.waits) context_.link->join();
  }

  NamedProgram program_;
  ExecutionContext context_;
  std::vector<CutPart> parts_;
};

}  // namespace

Routine drive(NamedProgram program, ExecutionContext context) {
  const auto driven = std::make_shared<DrivenProgram>(std::move(program), std::move(context));
  return Routine(std::bind_front(&DrivenProgram::run, driven));
}

}  // namespace nnrun
