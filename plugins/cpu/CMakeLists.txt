# This folder also builds alone, against an installed SDK.
if(NOT TARGET nnrun::sdk)
  cmake_minimum_required(VERSION 3.22)
  project(nnrun-cpu LANGUAGES C CXX)
  find_package(nnrun-sdk REQUIRED)
  if(NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
    set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
  endif()
endif()

find_package(TBB QUIET)
find_package(hwy QUIET)
if(NOT TBB_FOUND OR NOT hwy_FOUND)
  message(STATUS "Leaving out the cpu backend: it needs oneTBB (libtbb-dev) and Highway (libhwy-dev)")
  return()
endif()

file(GLOB kernels CONFIGURE_DEPENDS kernels/*.cpp)
file(GLOB sources CONFIGURE_DEPENDS passes/*.cpp schedule/*.cpp codegen/*.cpp runtime/*.cpp)
nnrun_add_plugin(cpu plugin.cpp jit/compiler.cpp jit/kernel.cpp ${sources} ${kernels})
if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64")
  find_path(XBYAK_INCLUDE_DIR xbyak/xbyak.h)
  if(NOT XBYAK_INCLUDE_DIR)
    message(STATUS "Leaving out the cpu backend's fused kernels: they need Xbyak (libxbyak-dev)")
  endif()
endif()
if(XBYAK_INCLUDE_DIR)
  set(generator jit/registers.cpp jit/unroll.cpp jit/x86.cpp jit/x86_vectors.cpp)
  target_sources(nnrun_cpu PRIVATE ${generator})
  target_include_directories(nnrun_cpu SYSTEM PRIVATE ${XBYAK_INCLUDE_DIR})
  # Xbyak's registers are global names.
  set_source_files_properties(jit/x86.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
endif()
target_compile_definitions(nnrun_cpu PRIVATE NNRUN_HAS_XBYAK=$<BOOL:${XBYAK_INCLUDE_DIR}>)
# Highway includes each of these again for every target.
set_source_files_properties(${kernels} PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
target_include_directories(nnrun_cpu PRIVATE ${CMAKE_CURRENT_SOURCE_DIR}/..)
target_link_libraries(nnrun_cpu PRIVATE nnrun::sdk_cpp TBB::tbb hwy::hwy)
# Where their short inner loops begin decides how fast a processor can fetch them.
set_source_files_properties(kernels/small_products.cpp kernels/sparse_products.cpp
  PROPERTIES COMPILE_OPTIONS -falign-loops=64)
# This one leaves its vectors to the compiler.
set_source_files_properties(kernels/random.cpp PROPERTIES COMPILE_OPTIONS -O3)
# SSE has no fma, and SVE's vectors can't stand in arrays. Emulated vectors are no faster than
# scalars here.
target_compile_definitions(nnrun_cpu PRIVATE HWY_BROKEN_EMU128=1
  "HWY_DISABLED_TARGETS=(~(HWY_AVX3|HWY_AVX2|HWY_NEON|HWY_SCALAR))")
