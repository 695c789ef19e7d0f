// The kernel IR: what is folded, and what the printer makes of the rest.
#include <gmock/gmock.h>

#include "gpu/codegen/expressions.hpp"
#include "gpu/ir/print.hpp"

namespace nnrun::gpu {
namespace {

using testing::HasSubstr;

std::string text_of(const Expr& value) {
  Code code;
  code.run(Op::kept, {value});
  const std::string text = print(code, cuda_dialect());
  return text.substr(5, text.size() - 8);
}

TEST(KernelIr, FoldsIntegers) {
  const Expr& x = var::thread;
  EXPECT_EQ(text_of((x + 0) * 1 / 1 + x % 1 + Expr(6) / 4), "outer_thread + 1");
  EXPECT_EQ(text_of(select(Expr(8) % 4 == 0 || x < 3, x, 5)), "outer_thread");
  EXPECT_EQ(text_of(as_index(1) * x), "(index_t)outer_thread");
  EXPECT_EQ(text_of(Expr(1 << 20) * (1 << 20)), "(int64)1099511627776");
  EXPECT_EQ(as_int(as_unsigned(INT32_MAX) + 1).constant(), INT32_MIN);
}

TEST(KernelIr, LeavesRealsAlone) {
  const Expr x = Expr::variable("x", {Scalar::f32});
  // Either would lose a zero's sign, or a NaN.
  EXPECT_EQ(text_of(x + 0), "outer_x + 0");
  EXPECT_EQ(text_of(x * 0), "outer_x * 0");
  EXPECT_EQ(text_of(literal(Scalar::f32, -0.0)), "nnrun_from_bits_f32(0x80000000u)");
}

TEST(KernelIr, PrintsTheParenthesesThatTheTreeNeeds) {
  const Expr x = Expr::variable("x", {Scalar::f32});
  EXPECT_EQ(text_of(x + x + x), "outer_x + outer_x + outer_x");
  EXPECT_EQ(text_of(x + (x + x)), "outer_x + (outer_x + outer_x)");
  EXPECT_EQ(text_of(-(-x) * (x - 1)), "-(-outer_x) * (outer_x - 1)");
  EXPECT_EQ(text_of((var::thread & 1) == 1), "(outer_thread & 1) == 1");
}

TEST(KernelIr, DropsBranchesAndLoopsThatConstantsDecide) {
  Code code;
  code.when(Expr(2) < 1, [&] { code.run(Op::fence); });
  code.unrolled("never", 0, [&](const Expr&) { code.run(Op::fence); });
  code.unrolled("once", 1, [&](const Expr& turn) { code.run(Op::await_copies, {turn + 2}); });
  EXPECT_EQ(print(code, cuda_dialect()), "{\nAWAIT_BATCHES_BUT(2);\n}\n");
}

TEST(KernelIr, RebindsAnAxisFromItsOldValueUntilTheScopeEnds) {
  Code code;
  code.bind(var::n, 4);
  code.scope([&] {
    code.bind(var::n, var::n + 1);
    code.let("inner", var::n);
  });
  code.let("after", var::n);
  EXPECT_EQ(print(code, cuda_dialect()),
            "index_t const n = 4;\n{\nindex_t const n_1 = n + 1;\nindex_t const inner = n_1;\n}\n"
            "index_t const after = n;\n");
}

TEST(KernelIr, ZeroesAnArrayOnlyIfAsked) {
  Code code;
  code.array("any", Scalar::f32, 4);
  code.array("zeros", Scalar::f32, 4, Contents::zeros);
  EXPECT_EQ(print(code, cuda_dialect()), "float any[4];\nfloat zeros[4] = {0};\n");
}

TEST(KernelIr, FindsAPointersAddressSpace) {
  const Operand operand{.buffer = 7, .type = NNRUN_F32, .offset = 12};
  Code code;
  code.let("far", address_of(element(operand)));
  code.bind(pointer_to(8, NNRUN_F32), shared_memory(Scalar::f32, 64));
  code.let("near", pointer_to(8, NNRUN_F32) + 1);
  const std::string text = print(code, opencl_dialect());
  EXPECT_THAT(text, HasSubstr("__global float* const far"));
  EXPECT_THAT(text, HasSubstr("__local float* const near"));
  EXPECT_EQ(code.free_buffers(), std::set{7});
}

TEST(KernelIr, RefusesAnElementOfAnOperandWithoutABuffer) {
  for (const int buffer : {int{NNRUN_UNUSED}, int{NNRUN_CONSTANT}}) {
    Code code;
    code.let("value", element({.buffer = buffer, .type = NNRUN_F32}));
    EXPECT_THROW(code.free_buffers(), std::logic_error);
  }
}

TEST(KernelIr, RefusesAVariableOutOfScopeAndAnotherDialectsOperation) {
  KernelCode kernel{"probe"};
  kernel.body.run(Op::fence);
  EXPECT_THAT(print(kernel, cuda_dialect()), HasSubstr("__threadfence();"));
  EXPECT_THROW(print(kernel, opencl_dialect()), std::logic_error);
  Expr inner;
  kernel.body.scope([&] { inner = kernel.body.variable("inner", 0); });
  kernel.body.set(inner, 1);
  EXPECT_THROW(print(kernel, cuda_dialect()), std::logic_error);
}

}  // namespace
}  // namespace nnrun::gpu
