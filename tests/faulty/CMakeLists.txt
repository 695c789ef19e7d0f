# Plugins with one fault each, as nnrun-<fault>.so in this folder of the build.
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})

add_library(faulty_backend STATIC plugin.cpp)
target_link_libraries(faulty_backend PUBLIC nnrun_reference_kernels)

nnrun_add_plugin(not_a_plugin not_a_plugin.c)
add_custom_target(faulty_plugins)
add_dependencies(faulty_plugins nnrun_not_a_plugin)

# add_faults(<list> <fault>...): a plugin for each of the faults that <list>.cpp defines.
function(add_faults list)
  add_library(${list} OBJECT ${list}.cpp)
  target_link_libraries(${list} PUBLIC faulty_backend)
  foreach(fault ${ARGN})
    nnrun_add_plugin(${fault} entry.cpp)
    set_target_properties(nnrun_${fault} PROPERTIES UNITY_BUILD OFF)
    target_compile_definitions(nnrun_${fault} PRIVATE FAULT="${fault}")
    target_link_libraries(nnrun_${fault} PRIVATE ${list})
    add_dependencies(faulty_plugins nnrun_${fault})
  endforeach()
endfunction()

# For nnconform to catch.
add_faults(faults
  vendor_tanh unfused_fma sum_order flushed_subnormals lost_negative_zero skipped_launch
  unwritten_tail out_of_bounds changed_input late_drift crash hang wrong_abi missing_function
  ignored_range changed_rounding crowded_crash crowded_skip no_driver no_f64 reciprocal_solve
  hidden_pivot)
# For nnrun's own checks.
add_faults(subtle_faults fused_sqrt wrong_evaluation moody lost_device broken_link
  crash_at_loading crash_at_listing)

nnrun_add_unit_test(faulty SOURCES faulty_test.cpp)
target_compile_definitions(faulty_tests PRIVATE NNCONFORM="$<TARGET_FILE:nnconform>"
                                                FAULTY_FOLDER="${CMAKE_CURRENT_BINARY_DIR}")
add_dependencies(faulty_tests nnconform faulty_plugins)
