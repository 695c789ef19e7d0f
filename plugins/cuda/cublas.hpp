#pragma once

#include <cublasLt.h>

#include <array>
#include <memory>

#include "cuda/device.hpp"
#include "gpu/runtime/module.hpp"

// Products in TF32. The library takes long to load, so that waits for the first program that has
// one. Its descriptors differ in size from version to version, so it allocates them itself.
namespace nnrun::cuda {

/// The device's context is current whenever one of these two is made, used or destroyed.
class Cublas {
 public:
  /// Loads the major version that the device's NVRTC has, which suits the GPU and the driver.
  explicit Cublas(Device& device);

 private:
  friend class CublasGemm;
  void* library_;
  CUstream stream_;
  std::shared_ptr<cublasLtContext> handle_;
  Memory workspace_;
};

class CublasGemm {
 public:
  CublasGemm(const Cublas& cublas, const gpu::LibraryGemm& product);
  /// The addresses of the left factor, the right one and the result.
  void launch(const std::array<CUdeviceptr, 3>& addresses) const;

 private:
  const Cublas& cublas_;
  void* library_;
  std::shared_ptr<cublasLtMatmulDescOpaque_t> operation_;
  std::array<std::shared_ptr<cublasLtMatrixLayoutOpaque_t>, 3> layouts_;
  cublasLtMatmulAlgo_t algorithm_{};
};

}  // namespace nnrun::cuda
