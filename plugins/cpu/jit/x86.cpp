#include "cpu/jit/x86.hpp"

#include <algorithm>
#include <cstddef>
#include <functional>

#include "cpu/jit/registers.hpp"
#include "cpu/jit/x86_vectors.hpp"
#include "sdk/tree.hpp"

namespace nnrun::cpu::jit {
namespace {

using Xbyak::Reg64;
using Xbyak::RegExp;
using namespace Xbyak::util;

/// The first six need no saving. rdi brings the frame, so it is set last.
const std::array<Reg64, most_bases> base_registers{rdi, rsi, r8,  r9,  r10, r11,
                                                   rbx, rbp, r12, r13, r14, r15};
constexpr size_t first_saved = 6;

/// The stack holds the caller's stack pointer, two counters, and then the spilled vectors.
constexpr int outer_counter = 8, inner_counter = 16, slot_bytes = 64;

int64_t width_of(const Kernel& kernel, const Target& target) {
  return kernel.type == NNRUN_F64 ? target.lanes_of_64_bits : target.lanes_of_32_bits;
}

class Generator final : Registers::Moves {
 public:
  Generator(const Kernel& kernel, const Target& target)
      : kernel_(kernel),
        target_(target),
        bytes_(static_cast<int64_t>(nnrun_type_size(kernel.type))),
        width_(width_of(kernel, target)),
        code_(target, kernel.type, kernel.lanes % width_) {
    for (const Value& value : kernel.values) {
      if (value.access != none) find_base(value.access);
      if (value.op == Op::product) find_base(value.access + 1);
    }
  }

  std::vector<std::byte> generate() {
    for (size_t base = first_saved; base < bases_.size(); ++base) code_.push(base_registers[base]);
    code_.mov(rax, rsp);
    code_.sub(rsp, INT32_MAX);
    const size_t stack_size_at = code_.getSize() - 4;
    code_.and_(rsp, -slot_bytes);
    code_.mov(ptr[rsp], rax);
    for (size_t base = bases_.size(); base-- > 0;) set_base(base);
    code_.prepare_partial_vectors();
    write_loops();
    code_.rewrite(stack_size_at, uint64_t{slot_bytes} * (1 + slots_), 4);
    code_.mov(rsp, ptr[rsp]);
    for (size_t base = bases_.size(); base-- > first_saved;) code_.pop(base_registers[base]);
    code_.vzeroupper();
    code_.ret();
    code_.append_constants();
    const auto* first = reinterpret_cast<const std::byte*>(code_.getCode());
    return {first, first + code_.getSize()};
  }

 private:
  void find_base(int access) {
    const View& view = kernel_.accesses[access].view;
    const auto base =
        std::ranges::find_if(bases_, [&](const View& it) { return shares_base(it, view); });
    base_of_[access] = base - bases_.begin();
    if (base == bases_.end()) bases_.push_back(view);
  }

  void set_base(size_t base) {
    const auto index = [](int axis) {
      return ptr[rdi + offsetof(Frame, index) + size_t{8} * axis];
    };
    const View& view = bases_[base];
    code_.mov(rax, view.origin);
    if (view.in_arena) code_.add(rax, index(arena_axis));
    for (int axis = 0; axis < arena_axis; ++axis) {
      if (view.stride[axis] == 0) continue;
      code_.mov(rcx, static_cast<uint64_t>(view.stride[axis]) * bytes_);
      code_.imul(rcx, index(axis));
      code_.add(rax, rcx);
    }
    code_.mov(base_registers.at(base), rax);
  }

  void advance(const Reg64& pointer, int64_t elements) {
    const int64_t bytes = elements * bytes_;
    if (bytes == 0) return;
    if (bytes == static_cast<int32_t>(bytes))
      return code_.add(pointer, static_cast<int32_t>(bytes));
    code_.mov(rax, bytes);
    code_.add(pointer, rax);
  }

  void repeat(const Xbyak::Operand& counter, int64_t count, const std::function<void()>& body) {
    if (count == 1) body();
    if (count <= 1) return;
    Xbyak::Label again;
    code_.mov(counter, count);
    code_.L(again);
    body();
    code_.dec(counter);
    code_.jnz(again, Xbyak::CodeGenerator::T_NEAR);
  }

  /// Goes along the rows or the columns in pieces of `size`, and back to the start.
  void sweep(bool along_rows, int64_t size, int counter, const std::function<void()>& body) {
    const int64_t total = along_rows ? kernel_.rows : sdk::divide_up(kernel_.lanes, width_);
    const int64_t whole = (along_rows ? kernel_.rows : kernel_.lanes / width_) / size;
    const auto move = [&](int64_t count) {
      for (size_t base = 0; total > size && base < bases_.size(); ++base) {
        const Strides strides = bases_[base].tile;
        advance(base_registers[base], count * (along_rows ? strides.row : strides.lane * width_));
      }
    };
    int64_t& extent = along_rows ? tile_.rows : tile_.columns;
    repeat(qword[rsp + counter], whole, [&] {
      extent = size;
      body();
      move(size);
    });
    if (whole * size < total) {
      extent = total - whole * size;
      if (!along_rows) is_ragged_ = kernel_.lanes % width_ != 0;
      body();
      if (!along_rows) is_ragged_ = false;
    }
    if (counter == inner_counter) move(-whole * size);
  }

  /// A product goes down a panel of its vectors while they are in cache.
  void write_loops() {
    const Microtile most =
        choose_microtile(kernel_, sdk::divide_up(kernel_.lanes, width_), target_.registers);
    const bool rows_first = std::ranges::count(kernel_.values, Op::product, &Value::op) == 0;
    sweep(rows_first, rows_first ? most.rows : most.columns, outer_counter, [&] {
      sweep(!rows_first, rows_first ? most.columns : most.rows, inner_counter,
            [&] { write_microtile(); });
    });
  }

  void write_microtile() {
    const Unrolled unrolled = unroll(kernel_, tile_, target_.registers);
    Registers registers(unrolled, code_.registers(), *this);
    for (const std::vector<int>& turn : unrolled.order) {
      const Instance& first = unrolled.instances[turn.front()];
      const Value& value = kernel_.values[first.value];
      if (value.op == Op::product) {
        std::vector<int> sums;
        sums.reserve(turn.size());
        for (const int id : turn)
          sums.push_back(registers.take_from(id, unrolled.instances[id].in[0]));
        write_product(value.access, sums, registers);
      } else {
        write_instance(turn.front(), first, registers);
      }
      registers.next();
    }
    slots_ = std::max(slots_, registers.slots());
  }

  void write_instance(int id, const Instance& it, Registers& registers) {
    const Value& value = kernel_.values[it.value];
    if (value.op == Op::load) return rematerialize(registers.take(id), it);
    std::array<int, 4> in{};
    std::ranges::transform(it.in, in.begin(),
                           [&](int input) { return input == none ? none : registers.read(input); });
    int to = none, overwritten = none;
    if (value.op == Op::fma) {
      overwritten = 2;
      while (overwritten > 0 && !registers.is_last_read(it.in[overwritten])) --overwritten;
      to = registers.take_from(id, it.in[overwritten]);
    }
    for (int input = 0; input < 4; ++input) {
      if (it.in[input] != none && input != overwritten) registers.finish_read(it.in[input]);
    }
    if (value.op == Op::store) {
      return code_.store(address_of(value.access, it.row, it.column), in[0],
                         is_partial(value.access, it.column));
    }
    if (value.op != Op::fma) return code_.operate(value, registers.take(id), in);
    overwritten == 2 ? code_.add_product(to, in[0], in[1])
                     : code_.multiply_add(to, in[1 - overwritten], in[2]);
  }

  /// The factor with fewer numbers for a term stays in registers, and the other passes through one.
  void write_product(int numbers, const std::vector<int>& sums, Registers& registers) {
    const Access &a = kernel_.accesses[numbers], &b = kernel_.accesses[numbers + 1];
    const bool holds_rows = tile_.rows < tile_.columns;
    std::vector<int> held(std::min(tile_.rows, tile_.columns));
    for (int& reg : held) reg = registers.take();
    const int passing = registers.take();
    const auto number_at = [&](int64_t row, int64_t term) {
      return rcx + (row * a.view.tile.row + term * a.k_stride) * bytes_;
    };
    const auto fetch = [&](int to, bool is_row, int64_t index, int64_t term) {
      if (is_row) {
        code_.broadcast(to, ptr[number_at(index, term)]);
      } else {
        code_.load(to, rdx + (index * width_ * b.view.tile.lane + term * b.k_stride) * bytes_,
                   is_partial(numbers + 1, index));
      }
    };
    const auto add_terms = [&](int64_t count) {
      for (int64_t term = 0; term < count; ++term) {
        for (int64_t i = 0; const int reg : held) fetch(reg, holds_rows, i++, term);
        for (int64_t j = 0; j < std::max(tile_.rows, tile_.columns); ++j) {
          if (tile_.columns == 1) {
            code_.add_product(sums[j], held[0], number_at(j, term), passing);
            continue;
          }
          fetch(passing, !holds_rows, j, term);
          for (int64_t i = 0; i < std::ssize(held); ++i) {
            code_.add_product(sums[holds_rows ? i * tile_.columns + j : j * tile_.columns + i],
                              held[i], passing);
          }
        }
      }
    };
    code_.lea(rcx, ptr[address_of(numbers, 0, 0)]);
    code_.lea(rdx, ptr[address_of(numbers + 1, 0, 0)]);
    const int64_t at_once = sdk::divide_up(32, std::ssize(sums));
    repeat(rax, a.terms / at_once, [&] {
      add_terms(at_once);
      advance(rcx, at_once * a.k_stride);
      advance(rdx, at_once * b.k_stride);
    });
    add_terms(a.terms % at_once);
  }

  RegExp address_of(int access, int64_t row, int64_t column) const {
    const View& view = kernel_.accesses[access].view;
    const size_t base = base_of_.at(access);
    return base_registers[base] + (view.origin - bases_[base].origin) +
           (row * view.tile.row + column * width_ * view.tile.lane) * bytes_;
  }

  bool is_partial(int access, int64_t column) const {
    return is_ragged_ && column == tile_.columns - 1 && !kernel_.accesses[access].view.is_padded;
  }

  static RegExp slot_address(int slot) { return rsp + size_t{slot_bytes} * (1 + slot); }
  void copy(int to, int from) override { code_.vmovaps(code_.vector(to), code_.vector(from)); }
  void spill(int slot, int from) override { code_.store(slot_address(slot), from, false); }
  void reload(int to, int slot) override { code_.load(to, slot_address(slot), false); }

  void rematerialize(int to, const Instance& it) override {
    const Value& value = kernel_.values[it.value];
    if (value.op == Op::constant) return code_.constant(to, value.immediate);
    const View& view = kernel_.accesses[value.access].view;
    const RegExp address = address_of(value.access, it.row, it.column);
    if (view.ahead != 0) code_.prefetcht0(ptr[address + view.ahead * bytes_]);
    if (view.tile.lane == 0) return code_.broadcast(to, ptr[address]);
    code_.load(to, address, is_partial(value.access, it.column));
  }

  const Kernel& kernel_;
  const Target& target_;
  int64_t bytes_, width_;
  X86Vectors code_;
  std::vector<View> bases_;
  std::map<int, size_t> base_of_;  ///< By access.
  Microtile tile_;                 ///< The one in hand.
  bool is_ragged_ = false;         ///< Its last vector is partial.
  int slots_ = 0;
};

}  // namespace

std::vector<std::byte> x86_code(const Kernel& kernel, const Target& target) {
  return Generator(kernel, target).generate();
}

}  // namespace nnrun::cpu::jit
