add_executable(epoch_order epoch_order.cpp)
target_link_libraries(epoch_order PRIVATE nnrun_nn)
set(programs EPOCH_ORDER=$<TARGET_FILE:epoch_order>)

add_library(failing_disk MODULE failing_disk.c)

list(APPEND programs FAULTY_PLUGINS=${PROJECT_BINARY_DIR}/tests/faulty)

nnrun_add_plugin(mock mock_gpu.c)
set_target_properties(nnrun_mock PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
target_compile_definitions(nnrun_mock PRIVATE REFERENCE_PLUGIN="$<TARGET_FILE:nnrun_reference>")
target_link_libraries(nnrun_mock PRIVATE ${CMAKE_DL_LIBS})
list(APPEND programs MOCK_GPU_PLUGIN=$<TARGET_FILE:nnrun_mock>)

list(APPEND programs FROZEN_PLUGIN=$<TARGET_FILE:frozen_plugin>)

nnrun_add_python_tests(e2e ${programs})
