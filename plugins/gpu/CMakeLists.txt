# The kernel generator of the opencl and cuda plugins. Either adds this folder when built alone.
find_package(fmt REQUIRED)

find_path(NNRUN_MATH_DIR nnrun/math.h REQUIRED NO_DEFAULT_PATH NO_CMAKE_FIND_ROOT_PATH
          PATHS ${PROJECT_SOURCE_DIR}/core/math ${nnrun-sdk_INCLUDE_DIR})
file(GLOB preludes CONFIGURE_DEPENDS ir/prelude/*)
file(GLOB math_files CONFIGURE_DEPENDS ${NNRUN_MATH_DIR}/nnrun/math*.h)
add_custom_command(
  OUTPUT embedded_files.inc
  COMMAND ${CMAKE_COMMAND} "-DFILES=${preludes};${math_files}" -DOUTPUT=embedded_files.inc
          -P ${CMAKE_CURRENT_SOURCE_DIR}/ir/embed.cmake
  DEPENDS ${preludes} ${math_files} ir/embed.cmake
  VERBATIM)

add_library(nnrun_gpu STATIC
  layout.cpp lower.cpp
  passes/add_scratch.cpp passes/dependences.cpp passes/distribute_loops.cpp passes/fuse.cpp
  passes/fuse_members.cpp passes/join_products.cpp passes/library_gemms.cpp
  passes/match_shapes.cpp passes/merge_twins.cpp passes/pad_lines.cpp passes/plan_edits.cpp
  passes/split_k.cpp passes/tile_rows.cpp passes/trim_fills.cpp
  schedule/cost_model.cpp schedule/launches.cpp schedule/memory.cpp schedule/plan_time.cpp
  schedule/row_tile_plan.cpp schedule/row_tiling.cpp schedule/scan_tiling.cpp
  schedule/tiling.cpp
  ir/code.cpp ir/dialect.cpp ir/expr.cpp ir/print.cpp
  codegen/emit.cpp codegen/epilogue.cpp codegen/expressions.cpp codegen/shared_layout.cpp
  codegen/sums.cpp
  codegen/elements/direct_sum.cpp codegen/elements/elements.cpp codegen/elements/microkernel.cpp
  codegen/elements/tile_loader.cpp codegen/elements/tiled_gemm.cpp
  codegen/matrices/cholesky.cpp codegen/matrices/dataflow.cpp codegen/matrices/matrices.cpp
  codegen/matrices/solve.cpp
  codegen/row_tiles/row_tiles.cpp codegen/row_tiles/streamed_gemm.cpp
  codegen/members/group.cpp codegen/members/step.cpp
  codegen/rows/loops.cpp codegen/rows/memory.cpp codegen/rows/rows.cpp codegen/rows/terms.cpp
  codegen/rows/values.cpp
  codegen/scans/exchange.cpp codegen/scans/products.cpp codegen/scans/scans.cpp codegen/scans/values.cpp
  runtime/kernel_cache.cpp runtime/module.cpp
  embedded_files.inc)
set_target_properties(nnrun_gpu PROPERTIES POSITION_INDEPENDENT_CODE ON)
target_include_directories(nnrun_gpu PUBLIC ${CMAKE_CURRENT_SOURCE_DIR}/..
                                     PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
target_link_libraries(nnrun_gpu PUBLIC nnrun::sdk_cpp fmt::fmt)
