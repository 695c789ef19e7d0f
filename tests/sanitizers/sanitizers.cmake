# For the top folder, once all targets exist.

if(NNRUN_SANITIZE)
  set_property(DIRECTORY APPEND PROPERTY TEST_INCLUDE_FILES ${CMAKE_CURRENT_LIST_DIR}/options.cmake)
  # These are also loaded into programs that have no sanitizer, such as the linker that PoCL starts.
  foreach(preloaded failing_disk lesser_device)
    if(TARGET ${preloaded})
      target_compile_options(${preloaded} PRIVATE -fno-sanitize=all)
      target_link_options(${preloaded} PRIVATE -fno-sanitize=all)
    endif()
  endforeach()
  return()
endif()

set(settings -DNNRUN_SANITIZE=ON)
foreach(name CMAKE_C_COMPILER CMAKE_CXX_COMPILER CMAKE_C_COMPILER_LAUNCHER
             CMAKE_CXX_COMPILER_LAUNCHER CMAKE_UNITY_BUILD CMAKE_UNITY_BUILD_BATCH_SIZE NNRUN_PYTHON)
  if(DEFINED ${name})
    list(APPEND settings "-D${name}=${${name}}")
  endif()
endforeach()
include(ProcessorCount)
ProcessorCount(cores)
set(sanitized ${PROJECT_BINARY_DIR}/sanitized)
add_custom_target(sanitized_tests
  COMMAND ${CMAKE_COMMAND} -S ${PROJECT_SOURCE_DIR} -B ${sanitized} -G ${CMAKE_GENERATOR} ${settings}
  COMMAND ${CMAKE_COMMAND} --build ${sanitized} --parallel ${cores}
  COMMAND ${CMAKE_CTEST_COMMAND} --test-dir ${sanitized} --parallel ${cores} --output-on-failure
          --no-tests=error
  USES_TERMINAL VERBATIM)
