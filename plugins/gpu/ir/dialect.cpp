#include "gpu/ir/dialect.hpp"

namespace nnrun::gpu {
namespace {

/// Adds what both dialects take from C and from prelude/common.cl.
std::map<Op, Spelling> with_common(std::map<Op, Spelling> own) {
  using enum Binding;
  own.insert({
      {Op::subscript, {"@0[$1]"}},
      {Op::element, {"$0[$1 + @2]", primary, relational}},
      {Op::address, {"&@0", unary}},
      {Op::cast, {"($T)@0", unary}},
      {Op::pointer_cast, {"($S$T*)@0", unary}},
      {Op::negate, {"-@0", unary}},
      {Op::logical_not, {"!@0", unary}},
      {Op::add, {"@0 + @1", additive}},
      {Op::subtract, {"@0 - @1", additive}},
      {Op::multiply, {"@0 * @1", multiplicative}},
      {Op::divide, {"@0 / @1", multiplicative}},
      {Op::remainder, {"@0 % @1", multiplicative}},
      {Op::bit_and, {"@0 & @1", relational}},
      {Op::bit_or, {"@0 | @1", relational}},
      {Op::bit_xor, {"@0 ^ @1", relational}},
      {Op::shift_right, {"@0 >> @1", relational}},
      {Op::less, {"@0 < @1", relational}},
      {Op::less_or_equal, {"@0 <= @1", relational}},
      {Op::equal, {"@0 == @1", relational}},
      {Op::unequal, {"@0 != @1", relational}},
      {Op::logical_and, {"@0 && @1", logical}},
      {Op::logical_or, {"@0 || @1", logical}},
      {Op::select, {"@0 ? @1 : $2", conditional}},
      {Op::least, {"LEAST($0, $1)"}},
      {Op::greatest, {"GREATEST($0, $1)"}},
      {Op::to_i32, {"nnrun_to_i32_$P($0)"}},
      {Op::low_bits, {"nnrun_low_bits_$P($0)"}},
      {Op::high_bits, {"nnrun_high_bits_$P($0)"}},
      {Op::abs, {"nnrun_abs_$P($0)"}},
      {Op::sqrt, {"square_root_$P($0)"}},
      {Op::exp, {"nnrun_exp_$P($0)"}},
      {Op::log, {"nnrun_log_$P($0)"}},
      {Op::log1p, {"nnrun_log1p_$P($0)"}},
      {Op::tanh, {"nnrun_tanh_$P($0)"}},
      {Op::sigmoid, {"nnrun_sigmoid_$P($0)"}},
      {Op::erfc, {"nnrun_erfc_$P($0)"}},
      {Op::divide_f32, {"NNRUN_DIVIDE_F32($0, $1)"}},
      {Op::fma, {"nnrun_fma_$P($0, $1, $2)"}},
      {Op::random, {"nnrun_random($0, $1, $2)"}},
      {Op::shuffle, {"nnrun_shuffle($0, $1, $2)"}},
      {Op::load_run, {"LOAD$2($S, $T, $0, $1)"}},
      {Op::store_run, {"STORE$2($S, $T, $0, $1)"}},
  });
  return own;
}

}  // namespace

const Dialect& opencl_dialect() {
  static const Dialect dialect{
      .prelude = "opencl.cl",
      .file_extension = "cl",
      .global = "__global ",
      .shared = "__local ",
      .kernel = "__kernel __attribute__((reqd_work_group_size({0}, 1, 1))) void",
      .pool = "__local int pool[{0}] __attribute__((aligned(32)))",
      .spellings = with_common({
          {Op::thread_id, {"get_local_id(0)"}},
          {Op::group_id, {"get_group_id(0)"}},
          {Op::barrier, {"barrier(CLK_LOCAL_MEM_FENCE)"}},
          {Op::full_barrier, {"barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE)"}},
          // Intel's vectorizer performs a load whose address its lanes share, though none has
          // passed the guard.
          {Op::guarded, {"LEAST($0, $1)"}},
          {Op::guarded_by, {"@0 ? @1 : 0", Binding::conditional}},
          {Op::kept, {"@0"}},
          {Op::kept_shared, {"@0"}},
          {Op::prefetch, {"prefetch($0, 1)"}},
          {Op::copy_to_shared, {"*@0 = *@1"}},
          {Op::end_copies, {""}},
          {Op::await_copies, {""}},
      })};
  return dialect;
}

const Dialect& cuda_dialect() {
  static const Dialect dialect{
      .prelude = "cuda.cu",
      .file_extension = "cu",
      .kernel = "extern \"C\" __global__ void __launch_bounds__({0}, {1})",
      // The launch gives the size, which may then pass 48 KiB.
      .pool = "extern __shared__ __align__(128) int pool[]",
      .spellings = with_common({
          {Op::thread_id, {"threadIdx.x"}},
          {Op::group_id, {"blockIdx.x"}},
          {Op::barrier, {"__syncthreads()"}},
          {Op::full_barrier, {"($0 <= 32 ? __syncwarp() : __syncthreads())"}},
          {Op::guarded, {"@0"}},
          {Op::guarded_by, {"@1"}},
          {Op::kept, {"KEPT($0)"}},
          {Op::kept_shared, {"KEPT_SHARED($T, $0)"}},
          {Op::prefetch, {"PREFETCH($0)"}},
          {Op::copy_to_shared, {"COPY_TO_SHARED($T, $0, $1)"}},
          {Op::end_copies, {"END_BATCH_OF_COPIES()"}},
          {Op::await_copies, {"AWAIT_BATCHES_BUT($0)"}},
          {Op::await_earlier_kernel, {"AWAIT_EARLIER_KERNEL()"}},
          {Op::copy_filled_up, {"copy_to_shared<$2>($0, $1, $3)"}},
          {Op::tensor_fma, {"TENSOR_FMA(@0, $1, $2, $3, $4, $5, $6)"}},
          {Op::from_lane, {"__shfl_sync(~0u, $0, $1)"}},
          {Op::take_ticket, {"atomicAdd($0, 1) + 1", Binding::additive}},
          {Op::read_from_l2, {"__ldcg(&@0)"}},
          {Op::fence, {"__threadfence()"}},
          {Op::raise_flag, {"raise_flag($0, $1)"}},
          {Op::await_flag, {"await_flag($0, $1)"}},
          {Op::make_empty, {"make_empty($0)"}},
          {Op::send, {"send($0, $1)"}},
          {Op::receive, {"receive($0)"}},
          {Op::four_of, {"make_int4($0, $0, $0, $0)"}},
          {Op::read_afresh, {"read_afresh($0)"}},
          {Op::has_empty_place, {"has_empty_place<$1>($0)"}},
          {Op::try_root_and_quotient, {"try_root_and_quotient($0, $1, $2, $3)"}},
      })};
  return dialect;
}

std::string embedded_file(std::string_view name) {
  static const std::map<std::string_view, std::string_view> files{
#include "embedded_files.inc"
  };
  constexpr std::string_view directive = "\n#include \"";
  std::string_view rest = files.at(name);
  std::string text;
  for (size_t at = rest.find(directive); at != rest.npos; at = rest.find(directive)) {
    text += rest.substr(0, at + 1);
    rest.remove_prefix(at + directive.size());
    text += embedded_file(rest.substr(0, rest.find('"')));
    rest.remove_prefix(rest.find('\n'));
  }
  return text += rest;
}

}  // namespace nnrun::gpu
