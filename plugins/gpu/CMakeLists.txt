# The kernel generator of the opencl and cuda plugins. Either adds this folder when built alone.
find_package(fmt REQUIRED)

find_path(NNRUN_MATH_DIR nnrun/math.h REQUIRED NO_DEFAULT_PATH NO_CMAKE_FIND_ROOT_PATH
          PATHS ${PROJECT_SOURCE_DIR}/core/math ${nnrun-sdk_INCLUDE_DIR})
file(GLOB kernel_files CONFIGURE_DEPENDS kernels/*)
file(GLOB math_files CONFIGURE_DEPENDS ${NNRUN_MATH_DIR}/nnrun/math*.h)
add_custom_command(
  OUTPUT embedded_files.inc
  COMMAND ${CMAKE_COMMAND} "-DFILES=${kernel_files};${math_files}" -DOUTPUT=embedded_files.inc
          -P ${CMAKE_CURRENT_SOURCE_DIR}/embed.cmake
  DEPENDS ${kernel_files} ${math_files} embed.cmake
  VERBATIM)

add_library(nnrun_gpu STATIC
  elements.cpp expressions.cpp fused.cpp generate.cpp kernel_cache.cpp library_products.cpp
  matrices.cpp member_group.cpp member_plan.cpp member_step.cpp module.cpp plan_edits.cpp
  row_loops.cpp row_memory.cpp row_terms.cpp row_values.cpp rows.cpp sources.cpp split_sums.cpp
  sums.cpp tiling.cpp embedded_files.inc)
set_target_properties(nnrun_gpu PROPERTIES POSITION_INDEPENDENT_CODE ON)
target_include_directories(nnrun_gpu PUBLIC ${CMAKE_CURRENT_SOURCE_DIR}/..
                                     PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
target_link_libraries(nnrun_gpu PUBLIC nnrun::sdk_cpp fmt::fmt)
