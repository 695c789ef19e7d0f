#include "cpu/codegen/fusion.hpp"

#include <algorithm>

namespace nnrun::cpu {
namespace {

using jit::Access;
using jit::none;
using jit::Op;

/// Beyond this, a kernel's loop would outgrow the processor's cache of decoded instructions.
constexpr size_t most_values = 160;

bool is_same(const Access& a, const Access& b) {
  return a.terms == 0 && b.terms == 0 && a.view.origin == b.view.origin &&
         a.view.block == b.view.block && jit::shares_base(a.view, b.view);
}

/// Bytes from a view's origin.
struct Span {
  int64_t first = 0, end = 0;

  Span along(int64_t stride_bytes, int64_t count) const {
    const int64_t reach = stride_bytes * std::max<int64_t>(count - 1, 0);
    return {first + std::min<int64_t>(reach, 0), end + std::max<int64_t>(reach, 0)};
  }
};

}  // namespace

Fusion::Fusion(uint32_t type, int64_t rows, int64_t lanes) : kernel_{type, rows, lanes} {}

bool Fusion::can_access(const Access& access, int64_t lanes, bool is_result) {
  const int64_t stride = access.view.tile.lane;
  return jit::is_addressable(access) &&
         (lanes == 1 || stride == 1 || access.is_packed || (stride == 0 && !is_result));
}

bool Fusion::add_map(uint32_t function, const View& out, std::span<const View> in) {
  std::vector<Access> accesses;
  for (const View& view : in) accesses.push_back(normalized({view}));
  accesses.push_back(normalized({out}));
  if (!admits(accesses)) return false;
  std::array inputs{none, none, none};
  for (size_t input = 0; input < in.size(); ++input) inputs[input] = read(accesses[input]);
  write(accesses.back(), kernel_.apply(function, in[0].type, inputs[0], inputs[1], inputs[2]));
  return true;
}

bool Fusion::add_product(const View& out, const Product& product) {
  std::vector accesses{normalized(product.numbers), normalized(product.vectors)};
  accesses[0].view.tile.lane = 0;
  if (product.start.is_used()) accesses.push_back(normalized({product.start}));
  accesses.push_back(normalized({out}));
  if (!admits(accesses)) return false;
  const int start = product.start.is_used() ? read(accesses[2]) : kernel_.add({Op::constant});
  const auto index = static_cast<int>(uses_.size());
  kernel_.accesses.insert(kernel_.accesses.end(), accesses.begin(), accesses.begin() + 2);
  uses_.resize(index + 2, {.is_read = true});
  write(accesses.back(), kernel_.add({Op::product, {start, none, none, none}, 0, index}));
  return true;
}

bool Fusion::discard(const View& scratch) {
  bool is_free = true;
  for (size_t index = 0; index < uses_.size(); ++index) {
    const View& view = kernel_.accesses[index].view;
    if (!view.in_arena || view.block != scratch.block) continue;
    uses_[index].is_written = false;
    is_free = is_free && !uses_[index].is_read;
  }
  return is_free;
}

jit::Kernel Fusion::finish() && {
  // Only the last store to a place counts, so the others become constants that nothing reads.
  for (jit::Value& value : kernel_.values) {
    if (value.op != Op::store) continue;
    const Use& use = uses_[value.access];
    if (!use.is_written || use.value != value.in[0]) value = {};
  }
  kernel_.prune();
  return std::move(kernel_);
}

/// Strides along an axis of one point say nothing, and mustn't tell equal views apart.
Access Fusion::normalized(Access access) const {
  if (kernel_.rows == 1) access.view.tile.row = 0;
  if (kernel_.lanes == 1) access.view.tile.lane = 1;
  if (kernel_.lanes == 1) access.view.is_padded = false;
  return access;
}

/// The last of them is written. Points run in any order, so where one of two accesses writes, they
/// must meet at the same point or not at all.
bool Fusion::admits(std::span<const Access> accesses) const {
  if (uses_.empty()) return true;
  std::vector<View> bases;
  const auto note_base = [&](const View& view) {
    const auto serves = [&](const View& base) { return jit::shares_base(base, view); };
    if (std::ranges::none_of(bases, serves)) bases.push_back(view);
  };
  for (size_t index = 0; index < uses_.size(); ++index) {
    const Access& earlier = kernel_.accesses[index];
    if (!uses_[index].is_read && !uses_[index].is_written) continue;
    note_base(earlier.view);
    for (const Access& later : accesses) {
      const bool writes = uses_[index].is_written || &later == &accesses.back();
      if (writes && !is_same(earlier, later) && may_overlap(earlier, later)) return false;
    }
  }
  for (const Access& access : accesses) note_base(access.view);
  return bases.size() + 2 <= jit::most_bases && kernel_.values.size() < most_values;
}

bool Fusion::may_overlap(const Access& a, const Access& b) const {
  const View &x = a.view, &y = b.view;
  if (x.in_arena != y.in_arena || x.block.end <= y.block.first || y.block.end <= x.block.first)
    return false;
  if (x.stride != y.stride || a.is_packed || b.is_packed) return true;
  const int64_t bytes = x.element_bytes;
  const auto row_of = [&](const Access& it) {
    const auto origin = static_cast<int64_t>(it.view.origin - x.origin);
    return Span{origin, origin + bytes}
        .along(it.view.tile.lane * bytes, kernel_.lanes)
        .along(it.k_stride * bytes, it.terms);
  };
  const Span first = row_of(a), second = row_of(b);
  const Span all_first = first.along(x.tile.row * bytes, kernel_.rows);
  const Span all_second = second.along(y.tile.row * bytes, kernel_.rows);
  if (all_first.end <= all_second.first || all_second.end <= all_first.first) return false;
  // Rows of the two may take turns, as two steps of several sequences do.
  const int64_t both = std::max(first.end, second.end) - std::min(first.first, second.first);
  return x.tile.row != y.tile.row || both > x.tile.row * bytes ||
         (first.end > second.first && second.end > first.first);
}

int Fusion::index_of(const Access& access) {
  const auto known =
      std::ranges::find_if(kernel_.accesses, [&](const Access& it) { return is_same(it, access); });
  if (known != kernel_.accesses.end()) return static_cast<int>(known - kernel_.accesses.begin());
  kernel_.accesses.push_back(access);
  uses_.emplace_back();
  return static_cast<int>(uses_.size()) - 1;
}

int Fusion::read(const Access& access) {
  const int index = index_of(access);
  Use& use = uses_[index];
  if (use.is_read || use.is_written) return use.value;
  use.is_read = true;
  return use.value = kernel_.add({.op = Op::load, .access = index});
}

void Fusion::write(const Access& access, int value) {
  const int index = index_of(access);
  uses_[index].value = value;
  uses_[index].is_written = true;
  kernel_.values.push_back({.op = Op::store, .in = {value, none, none, none}, .access = index});
}

}  // namespace nnrun::cpu
