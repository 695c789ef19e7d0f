find_program(NNRUN_PYTHON python3 DOC "The interpreter for the end-to-end tests")

add_executable(epoch_order epoch_order.cpp)
target_link_libraries(epoch_order PRIVATE nnrun_network)
set(programs NNRUN=$<TARGET_FILE:nnrun> EPOCH_ORDER=$<TARGET_FILE:epoch_order>)

add_library(failing_disk MODULE failing_disk.c)

list(APPEND programs FAULTY_PLUGINS=${PROJECT_BINARY_DIR}/tests/faulty)

set(timeout 300)
if(NNRUN_SANITIZE)
  set(timeout 1800)
endif()

nnrun_add_plugin(mock mock_gpu.c)
set_target_properties(nnrun_mock PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
target_compile_definitions(nnrun_mock PRIVATE REFERENCE_PLUGIN="$<TARGET_FILE:nnrun_reference>")
target_link_libraries(nnrun_mock PRIVATE ${CMAKE_DL_LIBS})
list(APPEND programs MOCK_GPU_PLUGIN=$<TARGET_FILE:nnrun_mock>)

file(GLOB scripts CONFIGURE_DEPENDS test_*.py)
foreach(script ${scripts})
  get_filename_component(name ${script} NAME_WE)
  string(REPLACE "test_" "e2e." name ${name})
  if(NNRUN_PYTHON)
    add_test(NAME ${name} COMMAND ${NNRUN_PYTHON} -B ${CMAKE_CURRENT_SOURCE_DIR}/run.py ${script})
  else()
    add_test(NAME ${name} COMMAND sh -c "echo 'skipped: there is no python3'; exit 77")
  endif()
  set_tests_properties(${name} PROPERTIES SKIP_RETURN_CODE 77 TIMEOUT ${timeout} LABELS e2e
                                          ENVIRONMENT "${programs}")
endforeach()
