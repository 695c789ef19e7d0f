// How a row kernel brings a sum's terms to the threads that need them.
#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "gpu/row_values.hpp"
#include "gpu/sources.hpp"

namespace nnrun::gpu {
namespace {

/// Up to here, each thread reads a whole vector for itself. That takes no barrier, and a loop can
/// carry the elements one by one, as it must for a feedback's taps.
constexpr int64_t most_scalar_terms = 8;

}  // namespace

std::optional<Slots> RowValues::hoist_term(const Node& sum, const Operand& term) {
  const bool uniform = term.stride[NNRUN_AXIS_M] == 0 && term.stride[NNRUN_AXIS_N] == 0;
  const int slots = uniform ? 1 : slots_of(sum.m, sum.n);
  // Outside a loop, a vector is cheaper to stage than to hold whole in every thread.
  if (sum.blocks() > 1 || (uniform && loops_.empty())) return std::nullopt;
  std::string* section = earlier_section(term, slots * sum.k);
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

std::string RowValues::read_scalars(Operand term, int64_t count) {
  const int64_t step = std::exchange(term.stride[NNRUN_AXIS_K], 0);
  std::string values;
  for (int64_t k = 0; k < count; ++k, term.offset += step) {
    values += load(View(term, 1, 1)).slots.front() + ", ";
  }
  std::string name = new_name();
  code_.body += fmt::format("const {} {}[] = {{{}}};\n", type_name(term.type), name, values);
  return name;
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
  if (uniform && !in_registers && sum.k <= most_scalar_terms) {
    needs_unrolling = true;
    return Slots(slots, read_scalars(term, sum.k) + "[k]");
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

}  // namespace nnrun::gpu
