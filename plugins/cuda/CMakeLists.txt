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

# The part that needs no GPU. Only the toolkit's headers are used: its libraries are loaded at run
# time, in the version that suits the card and the driver.
find_package(Threads REQUIRED)
add_library(nnrun_cuda_compiler STATIC compiler.cpp library.cpp nvrtc.cpp)
set_target_properties(nnrun_cuda_compiler PROPERTIES POSITION_INDEPENDENT_CODE ON)
target_include_directories(nnrun_cuda_compiler SYSTEM PUBLIC ${CUDAToolkit_INCLUDE_DIRS})
target_link_libraries(nnrun_cuda_compiler PUBLIC nnrun_gpu Threads::Threads ${CMAKE_DL_LIBS})
# The loader then also looks in this toolkit.
get_filename_component(toolkit_libraries ${CUDA_nvrtc_LIBRARY} DIRECTORY)
if(NOT toolkit_libraries IN_LIST CMAKE_CXX_IMPLICIT_LINK_DIRECTORIES)
  target_link_options(nnrun_cuda_compiler INTERFACE LINKER:-rpath,${toolkit_libraries})
endif()

nnrun_add_plugin(cuda cublas.cpp device.cpp driver.cpp executable.cpp lane.cpp nccl.cpp
                 plugin.cpp transfers.cpp)
target_link_libraries(nnrun_cuda PRIVATE nnrun_cuda_compiler)
