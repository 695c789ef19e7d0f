#include "gpu/row_values.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "gpu/sources.hpp"

namespace nnrun::gpu {
namespace {

/// Of a thread's 255, for values that are read before they are needed.
constexpr int64_t registers_for_hoisting = 176;

std::set<int> buffers_written(const std::vector<Node>& nodes) {
  std::set<int> written;
  sdk::for_each_leaf(nodes, [&](const Node& node) { written.insert(node.out.buffer); });
  return written;
}

int64_t words_of(const Operand& operand) {
  return static_cast<int64_t>(nnrun_type_size(operand.type)) / 4;
}

}  // namespace

int row_axis(const sdk::Group& group) {
  int axis = NNRUN_AXIS_COUNT - 1;
  while (axis > NNRUN_AXIS_LOOP && group.extents[axis] == 1) --axis;
  return axis;
}

RowValues::View::View(const Operand& given, int64_t rows, int64_t columns)
    : operand(given), m(rows), n(columns) {
  int64_t& down = operand.stride[NNRUN_AXIS_M];
  int64_t& across = operand.stride[NNRUN_AXIS_N];
  if (n == 1) across = down;
  if (m == 1 || down == n * across) {
    n *= std::exchange(m, 1);
    down = 0;
    if (across == 0) n = 1;
  }
}

bool RowValues::View::operator==(const View& other) const {
  return m == other.m && n == other.n && sdk::same_view(operand, other.operand);
}

RowValues::RowValues(const sdk::Group& group, const Target& target, int threads, RowMemory& memory,
                     RowCode& code)
    : target_(target),
      threads_(threads),
      row_axis_(row_axis(group)),
      memory_(memory),
      code_(code),
      written_(buffers_written(group.nodes)),
      spare_registers_(registers_for_hoisting) {}

int RowValues::slots_of(int64_t m, int64_t n) const {
  return static_cast<int>(sdk::divide_up(m * n, threads_));
}

Point RowValues::point_of(int64_t m, int64_t n, int slot) const {
  if (m * n == 1) return {"0", "0"};
  const int64_t first = int64_t{slot} * threads_;
  std::string number = fmt::format("(thread + {})", first);
  if (first + threads_ > m * n) number = fmt::format("LEAST({}, {})", number, m * n - 1);
  if (m == 1) return {"0", number};
  return {fmt::format("({} / {})", number, n), fmt::format("({} % {})", number, n)};
}

std::string RowValues::new_name() { return fmt::format("v{}", names_++); }

RowValues::Held* RowValues::find(const View& view) {
  const auto held = std::ranges::find(held_, view, &Held::view);
  return held == held_.end() ? nullptr : &*held;
}

/// The earliest section in which a read gives the same values, if there are registers to hold them.
std::string* RowValues::earlier_section(const Operand& operand, int64_t registers) {
  const bool steps = std::ranges::any_of(
      loops_, [&](const OpenLoop& loop) { return operand.stride[loop.node->axis()] != 0; });
  const std::set<int>& written = loops_.empty() ? written_ : loops_.front().written;
  if (steps || written.contains(operand.buffer) || registers > spare_registers_) return nullptr;
  spare_registers_ -= registers;
  if (loops_.empty()) {
    memory_.note_use(operand.buffer);
    return operand.stride[row_axis_] == 0 ? &code_.before_rows : &code_.row_start;
  }
  // The loop doesn't write it, so this needs no barrier; a write after the loop does.
  memory_.before_read(operand.buffer);
  return &code_.before_loop;
}

RowValues::Held& RowValues::load(const View& view) {
  if (Held* held = find(view)) return *held;
  const int slots = slots_of(view.m, view.n);
  std::string* section = earlier_section(view.operand, slots * words_of(view.operand));
  const Operand placed = section ? memory_.placed(view.operand) : read_in_place(view.operand);
  Held held{view};
  for (int slot = 0; slot < slots; ++slot) {
    held.slots.push_back(new_name());
    (section ? *section : code_.body) +=
        fmt::format("const {} {} = {};\n", type_name(placed.type), held.slots.back(),
                    element(placed, point_of(view.m, view.n, slot)));
  }
  return held_.emplace_back(held);
}

Operand RowValues::read_in_place(const Operand& operand) {
  if (written_.contains(operand.buffer)) {
    code_.body += memory_.before_read(operand.buffer);
  } else {
    memory_.note_use(operand.buffer);
  }
  return memory_.placed(operand);
}

Slots RowValues::read(const Node& node, const Operand& operand) {
  Slots slots{""};
  if (operand.buffer == NNRUN_CONSTANT) slots = {literal(operand.type, operand.constant)};
  if (operand.buffer >= 0) slots = load(View(operand, node.m, node.n)).slots;
  slots.resize(slots_of(node.m, node.n), slots.front());
  return slots;
}

std::optional<Slots> RowValues::hoist_term(const Node& sum, const Operand& term) {
  const bool uniform = term.stride[NNRUN_AXIS_M] == 0 && term.stride[NNRUN_AXIS_N] == 0;
  const int slots = uniform ? 1 : slots_of(sum.m, sum.n);
  // Outside a loop, a vector is cheaper to stage than to hold whole in every thread.
  if (sum.blocks() > 1 || (uniform && loops_.empty())) return std::nullopt;
  std::string* section = earlier_section(term, slots * sum.k * words_of(term));
  if (section == nullptr) return std::nullopt;

  const Operand placed = memory_.placed(term);
  const int width = sum.k % 4 == 0 && loads_in_quads(placed, NNRUN_AXIS_K) ? 4 : 1;
  const bool shared = memory_.home(term.buffer) == RowMemory::Home::shared;
  Slots values;
  for (int slot = 0; slot < slots; ++slot) {
    const std::string name = new_name();
    *section +=
        fill("row_weights.cl", {{"TYPE", type_name(term.type)},
                                {"NAME", name},
                                {"TERMS", sum.k},
                                {"WIDTH", width},
                                {"UNROLL", target_.unrolls ? sum.k : 1},
                                {"SPACE", shared ? "SHARED" : "GLOBAL"},
                                {"ELEMENT", element(placed, point_of(sum.m, sum.n, slot))}});
    values.push_back(name + "[k]");
  }
  values.resize(slots_of(sum.m, sum.n), values.front());
  return values;
}

int RowValues::stage(const View& vector) {
  Held& held = load(vector);
  if (held.staging_area < 0) {
    const int area = memory_.next_staging_area(vector.operand.type, vector.n,
                                               open_terms_.empty() ? -1 : open_terms_.back());
    for (Held& other : held_) {
      if (other.staging_area == area) other.staging_area = -1;
    }
    Operand place{.buffer = area, .type = vector.operand.type};
    place.stride[NNRUN_AXIS_N] = 1;
    store(place, vector, held.slots);
    held.staging_area = area;
  }
  return open_terms_.emplace_back(held.staging_area);
}

void RowValues::begin_sum() {
  // Twice, since a barrier for the second term would wipe the note of the first.
  const std::vector<int> buffers = std::exchange(open_terms_, {});
  for (const int buffer : buffers) code_.body += memory_.before_read(buffer);
  for (const int buffer : buffers) memory_.before_read(buffer);
}

Slots RowValues::read_term(const Node& sum, const Operand& term, bool& needs_unrolling) {
  const int slots = slots_of(sum.m, sum.n);
  if (sum.k == 0) return Slots(slots, "0");
  Operand along_n = term;
  along_n.stride[NNRUN_AXIS_N] = std::exchange(along_n.stride[NNRUN_AXIS_K], 0);
  const View vector(along_n, 1, sum.k);
  const bool uniform = term.stride[NNRUN_AXIS_M] == 0 && term.stride[NNRUN_AXIS_N] == 0;
  if (term.stride[NNRUN_AXIS_K] == 0) return read(sum, term);

  const bool in_registers = uniform && find(vector) != nullptr;
  if (!in_registers) {
    if (const std::optional<Slots> hoisted = hoist_term(sum, term)) {
      needs_unrolling = true;
      return *hoisted;
    }
  }
  // Staging gives every thread what each holds a part of, and makes one wide read of many narrow.
  const bool fits = sum.k <= std::min<int64_t>(memory_.staging_capacity(term.type),
                                               int64_t{most_slots} * threads_);
  if (uniform && fits && (in_registers || memory_.home(term.buffer) != RowMemory::Home::shared)) {
    return Slots(slots, fmt::format("b{}[k]", stage(vector)));
  }
  const Operand placed = read_in_place(term);
  if (written_.contains(term.buffer)) open_terms_.push_back(term.buffer);
  Slots values;
  for (int slot = 0; slot < slots; ++slot) {
    values.push_back(element(placed, point_of(sum.m, sum.n, slot)));
  }
  return values;
}

void RowValues::store(const Operand& placed, const View& view, const Slots& values) {
  code_.body += memory_.before_write(placed.buffer);
  for (int slot = 0; slot < slots_of(view.m, view.n); ++slot) {
    const int64_t remaining = view.m * view.n - int64_t{slot} * threads_;
    if (remaining < threads_) code_.body += fmt::format("if (thread < {}) ", remaining);
    code_.body +=
        fmt::format("{} = {};\n", element(placed, point_of(view.m, view.n, slot)), values[slot]);
  }
}

sdk::Access RowValues::access_of(const View& view) {
  sdk::Access access{view.operand};
  access.scope.extents[NNRUN_AXIS_M] = view.m;
  access.scope.extents[NNRUN_AXIS_N] = view.n;
  return access;
}

void RowValues::write(const Node& node, const Slots& values) {
  const View view(node.out, node.m, node.n);
  std::erase_if(held_, [&](const Held& held) {
    // Views that step differently along a loop count as meeting.
    const Operand& other = held.view.operand;
    const bool in_step = std::equal(other.stride + NNRUN_AXIS_LOOP, std::end(other.stride),
                                    node.out.stride + NNRUN_AXIS_LOOP);
    return other.buffer == node.out.buffer &&
           (!in_step || sdk::may_overlap(access_of(held.view), access_of(view), NNRUN_AXIS_COUNT));
  });
  if (memory_.home(node.out.buffer) != RowMemory::Home::registers) {
    store(memory_.placed(view.operand), view, values);
  }
  held_.push_back({view, values});
}

void RowValues::enter_loop(const Node& loop) {
  code_.body += memory_.settle();
  const std::set<int> written = buffers_written(loop.children);
  std::erase_if(held_,
                [&](const Held& held) { return written.contains(held.view.operand.buffer); });
  for (Held& held : held_) held.staging_area = -1;
  loops_.push_back({&loop, written, held_, spare_registers_});
}

void RowValues::leave_loop() {
  code_.body += memory_.settle();
  held_ = std::move(loops_.back().held_outside);
  if (loops_.size() == 1) spare_registers_ = loops_.back().registers_outside;
  loops_.pop_back();
}

}  // namespace nnrun::gpu
