# Here only so that the compiler's warnings and clang-tidy see it.
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
nnrun_add_plugin(example ${PROJECT_SOURCE_DIR}/sdk/example/plugin.c)

# CMake reads the compilers, their launchers and the generator from the environment.
set(environment
    SOURCE=${PROJECT_SOURCE_DIR} BUILD=${PROJECT_BINARY_DIR} WORK=${CMAKE_CURRENT_BINARY_DIR}/work
    CMAKE=${CMAKE_COMMAND} CTEST=${CMAKE_CTEST_COMMAND} PYTHON=${NNRUN_PYTHON}
    LIBDIR=${CMAKE_INSTALL_LIBDIR} DOCDIR=${CMAKE_INSTALL_DOCDIR}
    UNITY=${CMAKE_UNITY_BUILD} CMAKE_GENERATOR=${CMAKE_GENERATOR}
    CC=${CMAKE_C_COMPILER} CMAKE_C_COMPILER_LAUNCHER=${CMAKE_C_COMPILER_LAUNCHER}
    CXX=${CMAKE_CXX_COMPILER} CMAKE_CXX_COMPILER_LAUNCHER=${CMAKE_CXX_COMPILER_LAUNCHER})

foreach(step installation example_with_cmake example_with_pkg_config cpu library_with_cmake
             library_with_pkg_config)
  add_test(NAME sdk.${step} COMMAND sh ${CMAKE_CURRENT_SOURCE_DIR}/outside.sh ${step})
  set_tests_properties(sdk.${step} PROPERTIES ENVIRONMENT "${environment}" LABELS sdk TIMEOUT 900
                                              SKIP_RETURN_CODE 77)
  if(step STREQUAL installation)
    set_tests_properties(sdk.${step} PROPERTIES FIXTURES_SETUP installed_sdk)
  else()
    set_tests_properties(sdk.${step} PROPERTIES FIXTURES_REQUIRED installed_sdk)
  endif()
endforeach()
