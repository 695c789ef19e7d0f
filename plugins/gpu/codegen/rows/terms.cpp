// How a row kernel brings a sum's terms to the threads that need them.
#include <algorithm>
#include <utility>

#include "gpu/codegen/rows/values.hpp"

namespace nnrun::gpu {
namespace {

/// Up to here, each thread reads a whole vector for itself. That takes no barrier, and a loop can
/// carry the elements one by one, as it must for a feedback's taps.
constexpr int64_t most_scalar_terms = 8;

/// A chain up to this long may be read whole, four terms at a time, just before it runs.
constexpr int64_t most_terms_in_quads = 128;

/// Whether all results of a sum take the same term.
bool is_uniform(const Operand& term) {
  return term.stride[NNRUN_AXIS_M] == 0 && term.stride[NNRUN_AXIS_N] == 0;
}

Slots terms_at_k(std::vector<Expr> arrays) {
  for (Expr& it : arrays) it = it[var::k];
  return arrays;
}

}  // namespace

std::vector<Expr> RowValues::read_whole_term(const Node& sum, const Operand& term, Code& section) {
  const int slots = is_uniform(term) ? 1 : slots_of(sum.m, sum.n);
  const Operand placed = memory_.placed(term);
  const int width = sum.k % 4 == 0 && loads_in_quads(placed, NNRUN_AXIS_K) ? 4 : 1;
  const Range terms{.end = sum.k, .step = width, .unroll = target_.unrolls ? sum.k : 1};
  std::vector<Expr> arrays;
  for (int slot = 0; slot < slots; ++slot) {
    const Expr registers = section.array("terms", scalar_of(term), sum.k);
    section.loop("term", terms, [&](const Expr& at) {
      section.bind(var::k, at);
      const Expr first = element(placed, point_of(sum.m, sum.n, slot));
      section.run(Op::load_run, {registers + at, address_of(first), width});
    });
    arrays.push_back(registers);
  }
  arrays.resize(slots_of(sum.m, sum.n), arrays.front());
  return arrays;
}

std::vector<Expr> RowValues::hoist_term(const Node& sum, const Operand& term) {
  // Outside a loop, a vector is cheaper to stage than to hold whole in every thread.
  if (sum.blocks() > 1 || (is_uniform(term) && loops_.empty())) return {};
  Code* section = earlier_section(term, (is_uniform(term) ? 1 : slots_of(sum.m, sum.n)) * sum.k);
  if (section == nullptr) return {};
  return read_whole_term(sum, term, *section);
}

/// For a loop's weights that the registers have no room for. Where shared memory can't take them
/// all either, the first terms have the registers that are left.
std::optional<Slots> RowValues::cache_term(const Node& sum, const Operand& term,
                                           bool& needs_unrolling) {
  if (loops_.empty() || is_uniform(term) || !is_steady(term)) return std::nullopt;
  const int slots = slots_of(sum.m, sum.n);
  Node head = sum;
  head.k = 0;
  std::optional<int> cache = memory_.take_cache(term.type, sum.k * slots * threads_);
  if (!cache && sum.blocks() == 1) {
    head.k = spare_registers_ / slots / bytes_of(term) * 4;
    if (head.k < sum.k) cache = memory_.take_cache(term.type, (sum.k - head.k) * slots * threads_);
  }
  if (!cache) return std::nullopt;
  memory_.before_read(term.buffer);
  const std::vector<Expr> held = head.k > 0 ? hoist_term(head, term) : std::vector<Expr>{};
  needs_unrolling |= !held.empty();
  Slots places;
  for (int slot = 0; slot < slots; ++slot) {
    // Only this thread uses these places.
    const Expr place = pointer_to(
        *cache, term.type)[(greatest(var::k - head.k, 0) * slots + slot) * threads_ + var::thread];
    Code& code = code_.before_loop;
    code.loop("term", {head.k, sum.k, 1, unroll_at_will}, [&](const Expr& at) {
      code.bind(var::k, at);
      code.set(place, element(memory_.placed(term), point_of(sum.m, sum.n, slot)));
    });
    if (head.k == 0) {
      places.push_back(place);
      continue;
    }
    const Expr& registers = held.at(slot);
    places.push_back(select(var::k < head.k, registers[guarded(var::k, head.k - 1)], place));
  }
  return places;
}

Expr RowValues::read_scalars(Operand term, int64_t count) {
  const int64_t step = std::exchange(term.stride[NNRUN_AXIS_K], 0);
  const Expr values = code_.body.array("terms", scalar_of(term), count);
  for (int64_t k = 0; k < count; ++k, term.offset += step)
    code_.body.set(values[k], load(View(term, 1, 1)).slots.front());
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
  if (sum.k == 0) return Slots(slots, 0);
  Operand along_n = term;
  along_n.stride[NNRUN_AXIS_N] = std::exchange(along_n.stride[NNRUN_AXIS_K], 0);
  const View vector(along_n, 1, sum.k);
  const bool uniform = is_uniform(term);
  if (term.stride[NNRUN_AXIS_K] == 0) return read(sum, term);

  const bool in_registers = uniform && find(vector) != nullptr;
  if (!in_registers) {
    if (const std::vector<Expr> hoisted = hoist_term(sum, term); !hoisted.empty()) {
      needs_unrolling = true;
      return terms_at_k(hoisted);
    }
  }
  if (uniform && !in_registers && sum.k <= most_scalar_terms) {
    needs_unrolling = true;
    return Slots(slots, read_scalars(term, sum.k)[var::k]);
  }
  // Staging gives every thread what each holds a part of, and makes one wide read of many narrow.
  const bool fits = sum.k <= std::min<int64_t>(memory_.staging_capacity(term.type),
                                               int64_t{cost::most_slots} * threads_);
  if (uniform && fits && (in_registers || memory_.home(term.buffer) != RowMemory::Home::shared)) {
    return Slots(slots, pointer_to(stage(vector), term.type)[var::k]);
  }
  if (const std::optional<Slots> cached = cache_term(sum, term, needs_unrolling)) return *cached;
  const Operand placed = read_in_place(term);
  // Where each thread walks along a line of its own, a load costs the same whatever its width.
  if (sum.blocks() == 1 && sum.k % 4 == 0 && sum.k <= most_terms_in_quads &&
      loads_in_quads(placed, NNRUN_AXIS_K)) {
    needs_unrolling = true;
    return terms_at_k(read_whole_term(sum, term, code_.body));
  }
  if (written_.contains(term.buffer)) open_terms_.push_back(term.buffer);
  Slots values;
  for (int slot = 0; slot < slots; ++slot) {
    values.push_back(element(placed, point_of(sum.m, sum.n, slot)));
  }
  return values;
}

}  // namespace nnrun::gpu
