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

set(kernels kernels/elimination.cpp kernels/large_products.cpp kernels/maps.cpp kernels/moves.cpp
  kernels/random.cpp kernels/small_products.cpp kernels/sparse_products.cpp kernels/sums.cpp
  kernels/tanh.cpp kernels/targets.cpp)
nnrun_add_plugin(cpu ${kernels}
  across.cpp chaining.cpp element_layout.cpp element_sum.cpp elements.cpp executable.cpp factor.cpp
  fetch.cpp foresight.cpp matrix.cpp members.cpp plugin.cpp row_order.cpp row_tile.cpp rows.cpp
  sparse_sum.cpp step.cpp storage.cpp strategy.cpp stretches.cpp subtotals.cpp team.cpp tiling.cpp
  triangles.cpp unit_lanes.cpp writer.cpp)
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
