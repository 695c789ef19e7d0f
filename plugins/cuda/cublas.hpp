#pragma once

#include <cublasLt.h>

#include <array>
#include <memory>

#include "cuda/device.hpp"
#include "gpu/library_products.hpp"

// Products in TF32. The library takes long to load, so that waits for the first program that has
// one.
namespace nnrun::cuda {

/// The device's context is current whenever one of these two is made, used or destroyed.
class Cublas {
 public:
  explicit Cublas(Device& device);

 private:
  friend class CublasProduct;
  CUstream stream_;
  std::shared_ptr<cublasLtContext> handle_;
  Memory workspace_;
};

class CublasProduct {
 public:
  CublasProduct(const Cublas& cublas, const gpu::LibraryProduct& product);
  /// The addresses of the left factor, the right one and the result.
  void launch(const std::array<CUdeviceptr, 3>& addresses) const;

 private:
  const Cublas& cublas_;
  cublasLtMatmulDescOpaque_t operation_{};
  std::array<cublasLtMatrixLayoutOpaque_t, 3> layouts_{};
  cublasLtMatmulAlgo_t algorithm_{};
};

}  // namespace nnrun::cuda
