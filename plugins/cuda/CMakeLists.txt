cmake_minimum_required(VERSION 3.22)
if(NOT TARGET nnrun::sdk)
  project(nnrun-cuda LANGUAGES C CXX)
  find_package(nnrun-sdk REQUIRED)
  add_subdirectory(../gpu gpu)
endif()

find_package(CUDAToolkit 12 QUIET)
if(NOT TARGET CUDA::nvrtc OR NOT TARGET CUDA::cublasLt)
  message(STATUS "Leaving out the cuda backend: no CUDA Toolkit 12 or later with NVRTC and cuBLASLt was found")
  return()
endif()

# The part that needs no GPU.
find_package(Threads REQUIRED)
add_library(nnrun_cuda_compiler STATIC compiler.cpp)
set_target_properties(nnrun_cuda_compiler PROPERTIES POSITION_INDEPENDENT_CODE ON)
target_link_libraries(nnrun_cuda_compiler PUBLIC nnrun_gpu CUDA::nvrtc Threads::Threads)
# CUDA::nvrtc names the driver's library too, and the plugin must load without it to say so.
target_link_options(nnrun_cuda_compiler INTERFACE LINKER:--as-needed)

nnrun_add_plugin(cuda cublas.cpp device.cpp driver.cpp executable.cpp lane.cpp nccl.cpp
                 plugin.cpp transfers.cpp)
target_link_libraries(nnrun_cuda PRIVATE nnrun_cuda_compiler ${CMAKE_DL_LIBS})
set_target_properties(nnrun_cuda PROPERTIES INSTALL_RPATH_USE_LINK_PATH ON)
