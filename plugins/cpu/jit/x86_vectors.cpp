#include "cpu/jit/x86_vectors.hpp"

namespace nnrun::cpu::jit {
namespace {

/// The code runs from a copy, so Xbyak's own buffer needn't be executable.
struct PlainAllocator : Xbyak::Allocator {
  bool useProtect() const override { return false; }
} allocator;

}  // namespace

X86Vectors::X86Vectors(const Target& target, uint32_t type, int64_t partial_lanes)
    : CodeGenerator(4096, Xbyak::AutoGrow, &allocator),
      is_wide_(target.registers == 32),
      is_double_(type == NNRUN_F64),
      partial_lanes_(partial_lanes) {}

Xbyak::Xmm X86Vectors::vector(int reg) const {
  return {is_wide_ ? Xbyak::Operand::ZMM : Xbyak::Operand::YMM, reg};
}

void X86Vectors::prepare_partial_vectors() {
  if (!is_wide_ || partial_lanes_ == 0) return;
  mov(eax, (1U << (partial_lanes_ * (is_double_ ? 2 : 1))) - 1);
  kmovw(k1, eax);
}

void X86Vectors::load(int to, const Xbyak::RegExp& from, bool is_partial) {
  if (!is_partial) return vmovups(vector(to), ptr[from]);
  // Unlike a masked one, this load can take its number from a store that is still under way.
  if (partial_lanes_ == 1) return broadcast(to, ptr[from]);
  if (is_wide_) return vmovups(vector(to) | k1 | T_z, ptr[from]);
  vmovups(ymm15, ptr[rip + partial_mask_]);
  vmaskmovps(vector(to), ymm15, ptr[from]);
}

void X86Vectors::store(const Xbyak::RegExp& to, int from, bool is_partial) {
  if (!is_partial) return vmovups(ptr[to], vector(from));
  const Xbyak::Xmm first(from);
  if (partial_lanes_ == 1) return is_double_ ? vmovsd(ptr[to], first) : vmovss(ptr[to], first);
  if (is_wide_) return vmovups(ptr[to] | k1, vector(from));
  vmovups(ymm15, ptr[rip + partial_mask_]);
  vmaskmovps(ptr[to], ymm15, vector(from));
}

void X86Vectors::broadcast(int to, const Xbyak::Address& from) {
  const Xbyak::Ymm all(to, vector(to).getKind(), is_wide_ ? 512 : 256);
  is_double_ ? vbroadcastsd(all, from) : vbroadcastss(all, from);
}

void X86Vectors::constant(int to, uint64_t bits) {
  if (bits == 0) return vxorps(vector(to), vector(to), vector(to));
  broadcast(to, ptr[rip + constants_[bits]]);
}

void X86Vectors::operate(const Value& value, int to, const std::array<int, 4>& in) {
  const Xbyak::Xmm out = vector(to), a = vector(in[0]), b = vector(in[in[1] == none ? 0 : 1]);
  const auto count = static_cast<uint8_t>(value.immediate);
  const bool d = is_double_;
  switch (value.op) {
    case Op::add: return d ? vaddpd(out, a, b) : vaddps(out, a, b);
    case Op::subtract: return d ? vsubpd(out, a, b) : vsubps(out, a, b);
    case Op::multiply: return d ? vmulpd(out, a, b) : vmulps(out, a, b);
    case Op::divide: return d ? vdivpd(out, a, b) : vdivps(out, a, b);
    case Op::sqrt: return d ? vsqrtpd(out, a) : vsqrtps(out, a);
    // With their operands in reverse, these two treat NaN and zeros as the ABI says.
    case Op::min: return d ? vminpd(out, b, a) : vminps(out, b, a);
    case Op::max: return d ? vmaxpd(out, b, a) : vmaxps(out, b, a);
    case Op::bits_add: return d ? vpaddq(out, a, b) : vpaddd(out, a, b);
    case Op::bits_subtract: return d ? vpsubq(out, a, b) : vpsubd(out, a, b);
    case Op::bits_and: return vandps(out, a, b);
    case Op::bits_or: return vorps(out, a, b);
    case Op::bits_xor: return is_wide_ ? vpxord(out, a, b) : vpxor(out, a, b);
    case Op::shift_left: return d ? vpsllq(out, a, count) : vpslld(out, a, count);
    case Op::shift_right: return d ? vpsrlq(out, a, count) : vpsrld(out, a, count);
    case Op::word_to_real: return vcvtdq2ps(out, a);
    case Op::widen_first: return vpunpckldq(out, a, a);
    case Op::widen_second: return vpunpckhdq(out, a, a);
    case Op::wide_multiply: return vpmuludq(out, a, b);
    case Op::high_half: return vpshufd(out, a, 0b11'11'01'01);
    case Op::narrow: return vshufps(out, a, b, 0b10'00'10'00);
    default: return select(value.op, to, in);
  }
}

void X86Vectors::select(Op op, int to, const std::array<int, 4>& in) {
  constexpr uint8_t ordered_equal = 0x00, ordered_less = 0x11;
  const uint8_t test = op == Op::if_less ? ordered_less : ordered_equal;
  const Xbyak::Xmm out = vector(to), a = vector(in[0]), b = vector(in[1]);
  const Xbyak::Xmm yes = vector(in[2]), no = vector(in[3]);
  if (is_wide_) {
    if (op == Op::if_word_less) {
      vpcmpgtd(k2, b, a);
    } else {
      is_double_ ? vcmppd(k2, a, b, test) : vcmpps(k2, a, b, test);
    }
    is_double_ ? vblendmpd(out | k2, no, yes) : vblendmps(out | k2, no, yes);
  } else {
    if (op == Op::if_word_less) {
      vpcmpgtd(ymm15, b, a);
    } else {
      is_double_ ? vcmppd(ymm15, a, b, test) : vcmpps(ymm15, a, b, test);
    }
    vblendvps(out, no, yes, ymm15);
  }
}

void X86Vectors::add_product(int sum, int a, int b) {
  is_double_ ? vfmadd231pd(vector(sum), vector(a), vector(b))
             : vfmadd231ps(vector(sum), vector(a), vector(b));
}

void X86Vectors::add_product(int sum, int a, const Xbyak::RegExp& b, int spare) {
  if (!is_wide_) {
    broadcast(spare, ptr[b]);
    return add_product(sum, a, spare);
  }
  is_double_ ? vfmadd231pd(vector(sum), vector(a), ptr_b[b])
             : vfmadd231ps(vector(sum), vector(a), ptr_b[b]);
}

void X86Vectors::multiply_add(int a, int b, int c) {
  is_double_ ? vfmadd213pd(vector(a), vector(b), vector(c))
             : vfmadd213ps(vector(a), vector(b), vector(c));
}

void X86Vectors::append_constants() {
  while (getSize() % 32 != 0) int3();
  L(partial_mask_);
  for (int64_t part = 0; part < 8; ++part)
    dd(part < partial_lanes_ * (is_double_ ? 2 : 1) ? ~0U : 0);
  for (auto& [bits, label] : constants_) {
    L(label);
    dq(bits);
  }
  calcJmpAddress();
}

}  // namespace nnrun::cpu::jit
