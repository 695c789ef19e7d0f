#include "cuda/cublas.hpp"

#include <dlfcn.h>
#include <fmt/core.h>

#include <bit>

namespace nnrun::cuda {
namespace {

constexpr uint64_t workspace_bytes = 32 << 20;

void* cublas_symbol(const char* name) {
  static const std::string file = fmt::format("libcublasLt.so.{}", CUBLAS_VER_MAJOR);
  static void* const library = dlopen(file.c_str(), RTLD_NOW | RTLD_LOCAL);
  void* symbol = library == nullptr ? nullptr : dlsym(library, name);
  if (symbol == nullptr) {
    throw sdk::Failure(
        NNRUN_UNSUPPORTED,
        fmt::format("math = \"fast\" needs {} from the CUDA Toolkit's {}, which can't be loaded",
                    name, file));
  }
  return symbol;
}

void check_cublas(cublasStatus_t status, const char* name) {
  if (status == CUBLAS_STATUS_SUCCESS) return;
  throw sdk::Failure(NNRUN_FAILED,
                     fmt::format("{} failed with status {}", name, static_cast<int>(status)));
}

#define NNRUN_CUBLAS(function) reinterpret_cast<decltype(&::function)>(cublas_symbol(#function))
#define NNRUN_CALL_CUBLAS(function, ...) \
  check_cublas(NNRUN_CUBLAS(function)(__VA_ARGS__), #function)

}  // namespace

Cublas::Cublas(Device& device) : stream_(device.stream()), workspace_(device, workspace_bytes) {
  cublasLtHandle_t handle = nullptr;
  NNRUN_CALL_CUBLAS(cublasLtCreate, &handle);
  handle_.reset(handle, NNRUN_CUBLAS(cublasLtDestroy));
}

CublasProduct::CublasProduct(const Cublas& cublas, const gpu::LibraryProduct& product)
    : cublas_(cublas) {
  NNRUN_CALL_CUBLAS(cublasLtMatmulDescInit_internal, &operation_, sizeof operation_,
                    CUBLAS_COMPUTE_32F_FAST_TF32, CUDA_R_32F);
  for (const auto& [matrix, side] : {std::pair(&product.left, CUBLASLT_MATMUL_DESC_TRANSA),
                                     std::pair(&product.right, CUBLASLT_MATMUL_DESC_TRANSB)}) {
    const cublasOperation_t turn = matrix->transposed ? CUBLAS_OP_T : CUBLAS_OP_N;
    NNRUN_CALL_CUBLAS(cublasLtMatmulDescSetAttribute, &operation_, side, &turn, sizeof turn);
  }
  auto& [left, right, result] = layouts_;
  for (const auto& [matrix, layout] :
       {std::pair(&product.left, &left), std::pair(&product.right, &right),
        std::pair(&product.result, &result)}) {
    NNRUN_CALL_CUBLAS(cublasLtMatrixLayoutInit_internal, layout, sizeof *layout, CUDA_R_32F,
                      matrix->height, matrix->width, matrix->line);
  }

  cublasLtMatmulPreferenceOpaque_t wishes{};
  NNRUN_CALL_CUBLAS(cublasLtMatmulPreferenceInit_internal, &wishes, sizeof wishes);
  const auto wish = [&](cublasLtMatmulPreferenceAttributes_t name, auto value) {
    NNRUN_CALL_CUBLAS(cublasLtMatmulPreferenceSetAttribute, &wishes, name, &value, sizeof value);
  };
  wish(CUBLASLT_MATMUL_PREF_MAX_WORKSPACE_BYTES, workspace_bytes);
  for (const auto name :
       {CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_A_BYTES, CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_B_BYTES,
        CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_C_BYTES, CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_D_BYTES}) {
    wish(name, uint32_t{16});
  }
  cublasLtMatmulHeuristicResult_t best{};
  int found = 0;
  NNRUN_CALL_CUBLAS(cublasLtMatmulAlgoGetHeuristic, cublas.handle_.get(), &operation_, &left,
                    &right, &result, &result, &wishes, 1, &best, &found);
  if (found == 0) throw sdk::Failure(NNRUN_UNSUPPORTED, "cuBLASLt has no kernel for a product");
  algorithm_ = best.algo;
}

void CublasProduct::launch(const std::array<CUdeviceptr, 3>& addresses) const {
  constexpr float one = 1, zero = 0;
  const auto [left, right, result] = std::bit_cast<std::array<void*, 3>>(addresses);
  // The library takes its descriptions as changeable.
  auto operation = operation_;
  auto layouts = layouts_;
  NNRUN_CALL_CUBLAS(cublasLtMatmul, cublas_.handle_.get(), &operation, &one, left, &layouts[0],
                    right, &layouts[1], &zero, result, &layouts[2], result, &layouts[2],
                    &algorithm_, std::bit_cast<void*>(cublas_.workspace_.address()),
                    workspace_bytes, cublas_.stream_);
}

}  // namespace nnrun::cuda
