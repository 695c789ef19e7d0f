#pragma once

#include <xbyak/xbyak.h>

#include <map>

#include "cpu/jit/kernel.hpp"

namespace nnrun::cpu::jit {

/// Vector instructions on numbered registers, for either precision, in AVX2 or AVX-512.
class X86Vectors : public Xbyak::CodeGenerator {
 public:
  /// A partial vector has `partial_lanes`.
  X86Vectors(const Target& target, uint32_t type, int64_t partial_lanes);

  /// Those that a caller may use. AVX2 needs one for its masks.
  int registers() const { return is_wide_ ? 32 : 15; }
  Xbyak::Xmm vector(int reg) const;

  void prepare_partial_vectors();
  /// A partial load touches no other lanes' memory, and gives them zeros.
  void load(int to, const Xbyak::RegExp& from, bool is_partial);
  void store(const Xbyak::RegExp& to, int from, bool is_partial);
  void broadcast(int to, const Xbyak::Address& from);
  void constant(int to, uint64_t bits);

  /// Any but an fma, and those that touch memory.
  void operate(const Value& value, int to, const std::array<int, 4>& in);
  /// sum += a b
  void add_product(int sum, int a, int b);
  /// sum += a times the number at `b`, with the help of a `spare` register.
  void add_product(int sum, int a, const Xbyak::RegExp& b, int spare);
  /// a = a b + c
  void multiply_add(int a, int b, int c);

  /// Follows the code.
  void append_constants();

 private:
  void select(Op op, int to, const std::array<int, 4>& in);

  bool is_wide_, is_double_;
  int64_t partial_lanes_;
  std::map<uint64_t, Xbyak::Label> constants_;
  Xbyak::Label partial_mask_;
};

}  // namespace nnrun::cpu::jit
