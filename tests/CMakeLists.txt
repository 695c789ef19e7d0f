find_package(GTest REQUIRED)
include(GoogleTest)
find_program(NNRUN_PYTHON python3 DOC "The interpreter for the tests in Python")

set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/bin)

# nnrun_add_unit_test(<name> SOURCES <file>... LIBRARIES <target>...) builds <name>_tests.
function(nnrun_add_unit_test name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "SOURCES;LIBRARIES")
  add_executable(${name}_tests ${arg_SOURCES})
  target_include_directories(${name}_tests PRIVATE ${PROJECT_SOURCE_DIR}/tests)
  target_link_libraries(${name}_tests PRIVATE ${arg_LIBRARIES} GTest::gtest_main)
  # Optimising assertions costs far more build time than it saves.
  target_compile_options(${name}_tests PRIVATE -O0)
  gtest_discover_tests(${name}_tests TEST_PREFIX "${name}." DISCOVERY_MODE PRE_TEST)
endfunction()

# nnrun_add_python_tests(<name> <VARIABLE=value>...) makes each test_X.py here the test <name>.X.
function(nnrun_add_python_tests name)
  set(environment NNRUN=$<TARGET_FILE:nnrun> CC=${CMAKE_C_COMPILER} CXX=${CMAKE_CXX_COMPILER} ${ARGN})
  set(timeout 300)
  if(NNRUN_SANITIZE)
    set(timeout 1800)
  endif()
  file(GLOB scripts CONFIGURE_DEPENDS test_*.py)
  foreach(script ${scripts})
    get_filename_component(test ${script} NAME_WE)
    string(REPLACE "test_" "${name}." test ${test})
    if(NNRUN_PYTHON)
      add_test(NAME ${test} COMMAND ${NNRUN_PYTHON} -B ${PROJECT_SOURCE_DIR}/tests/e2e/run.py ${script})
    else()
      add_test(NAME ${test} COMMAND sh -c "echo 'skipped: there is no python3'; exit 77")
    endif()
    set_tests_properties(${test} PROPERTIES SKIP_RETURN_CODE 77 TIMEOUT ${timeout} LABELS ${name}
                                            ENVIRONMENT "${environment}")
  endforeach()
endfunction()

file(GLOB suites CONFIGURE_DEPENDS */CMakeLists.txt unit/*/CMakeLists.txt)
foreach(suite ${suites})
  get_filename_component(folder ${suite} DIRECTORY)
  add_subdirectory(${folder})
endforeach()
