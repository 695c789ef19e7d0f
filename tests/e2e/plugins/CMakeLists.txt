# More plugins like those of tests/faulty, and built beside them, with faults that try nnrun's own
# checks.
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests/faulty)

# Its list of faults takes the place of the one in faulty_parts.
add_library(subtle_faults OBJECT subtle_faults.cpp)
target_include_directories(subtle_faults PRIVATE ${PROJECT_SOURCE_DIR}/tests)
target_link_libraries(subtle_faults PUBLIC faulty_parts)

foreach(fault fused_sqrt wrong_evaluation moody crash_at_loading crash_at_listing)
  nnrun_add_plugin(${fault} ${PROJECT_SOURCE_DIR}/tests/faulty/entry.cpp)
  target_compile_definitions(nnrun_${fault} PRIVATE FAULT="${fault}")
  target_link_libraries(nnrun_${fault} PRIVATE subtle_faults)
endforeach()
