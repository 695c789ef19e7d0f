#include "cuda/cublas.hpp"

#include <fmt/format.h>

#include <bit>

#include "cuda/library.hpp"

namespace nnrun::cuda {
namespace {

constexpr uint64_t workspace_bytes = 32 << 20;

void* load_cublas(int major) {
  return load_library(fmt::format("libcublasLt.so.{}", major),
                      fmt::format("math = \"fast\" needs cuBLASLt from CUDA Toolkit {}", major));
}

void check_cublas(cublasStatus_t status, const char* name) {
  if (status == CUBLAS_STATUS_SUCCESS) return;
  throw sdk::Failure(NNRUN_FAILED,
                     fmt::format("{} failed with status {}", name, static_cast<int>(status)));
}

#define NNRUN_CUBLAS(function) \
  reinterpret_cast<decltype(&::function)>(find_function(library_, "cuBLASLt", #function))
#define NNRUN_CALL_CUBLAS(function, ...) \
  check_cublas(NNRUN_CUBLAS(function)(__VA_ARGS__), #function)

}  // namespace

Cublas::Cublas(Device& device)
    : library_(load_cublas(device.nvrtc().major)),
      stream_(device.stream()),
      workspace_(device, workspace_bytes) {
  cublasLtHandle_t handle = nullptr;
  NNRUN_CALL_CUBLAS(cublasLtCreate, &handle);
  handle_.reset(handle, NNRUN_CUBLAS(cublasLtDestroy));
}

CublasGemm::CublasGemm(const Cublas& cublas, const gpu::LibraryGemm& product)
    : cublas_(cublas), library_(cublas.library_) {
  cublasLtMatmulDesc_t operation = nullptr;
  NNRUN_CALL_CUBLAS(cublasLtMatmulDescCreate, &operation, CUBLAS_COMPUTE_32F_FAST_TF32, CUDA_R_32F);
  operation_.reset(operation, NNRUN_CUBLAS(cublasLtMatmulDescDestroy));
  for (const auto& [matrix, side] : {std::pair(&product.left, CUBLASLT_MATMUL_DESC_TRANSA),
                                     std::pair(&product.right, CUBLASLT_MATMUL_DESC_TRANSB)}) {
    const cublasOperation_t turn = matrix->transposed ? CUBLAS_OP_T : CUBLAS_OP_N;
    NNRUN_CALL_CUBLAS(cublasLtMatmulDescSetAttribute, operation, side, &turn, sizeof turn);
  }
  auto& [left, right, result] = layouts_;
  for (const auto& [matrix, layout] :
       {std::pair(&product.left, &left), std::pair(&product.right, &right),
        std::pair(&product.result, &result)}) {
    cublasLtMatrixLayout_t created = nullptr;
    NNRUN_CALL_CUBLAS(cublasLtMatrixLayoutCreate, &created, CUDA_R_32F, matrix->height,
                      matrix->width, matrix->line);
    layout->reset(created, NNRUN_CUBLAS(cublasLtMatrixLayoutDestroy));
  }

  cublasLtMatmulPreference_t wishes = nullptr;
  NNRUN_CALL_CUBLAS(cublasLtMatmulPreferenceCreate, &wishes);
  const std::shared_ptr<cublasLtMatmulPreferenceOpaque_t> owner(
      wishes, NNRUN_CUBLAS(cublasLtMatmulPreferenceDestroy));
  const auto wish = [&](cublasLtMatmulPreferenceAttributes_t name, auto value) {
    NNRUN_CALL_CUBLAS(cublasLtMatmulPreferenceSetAttribute, wishes, name, &value, sizeof value);
  };
  wish(CUBLASLT_MATMUL_PREF_MAX_WORKSPACE_BYTES, workspace_bytes);
  for (const auto name :
       {CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_A_BYTES, CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_B_BYTES,
        CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_C_BYTES, CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_D_BYTES}) {
    wish(name, uint32_t{16});
  }
  cublasLtMatmulHeuristicResult_t best{};
  int found = 0;
  NNRUN_CALL_CUBLAS(cublasLtMatmulAlgoGetHeuristic, cublas.handle_.get(), operation, left.get(),
                    right.get(), result.get(), result.get(), wishes, 1, &best, &found);
  if (found == 0) throw sdk::Failure(NNRUN_UNSUPPORTED, "cuBLASLt has no kernel for a product");
  algorithm_ = best.algo;
}

void CublasGemm::launch(const std::array<CUdeviceptr, 3>& addresses) const {
  constexpr float one = 1, zero = 0;
  const auto [left, right, result] = std::bit_cast<std::array<void*, 3>>(addresses);
  NNRUN_CALL_CUBLAS(
      cublasLtMatmul, cublas_.handle_.get(), operation_.get(), &one, left, layouts_[0].get(), right,
      layouts_[1].get(), &zero, result, layouts_[2].get(), result, layouts_[2].get(), &algorithm_,
      std::bit_cast<void*>(cublas_.workspace_.address()), workspace_bytes, cublas_.stream_);
}

}  // namespace nnrun::cuda
