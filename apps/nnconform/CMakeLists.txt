add_subdirectory(conformance)

add_executable(nnconform main.cpp options.cpp)
target_link_libraries(nnconform PRIVATE nnrun_conformance nnrun_usage)
target_compile_options(nnconform PRIVATE -O0)
# Every plugin is held against this one.
add_dependencies(nnconform nnrun_reference)
nnrun_install_program(nnconform)

# For a deliberate change to what training computes.
add_custom_target(update_digests
  COMMAND nnconform reference --digests > training_digests.inc
  COMMAND ${CMAKE_COMMAND} -E copy training_digests.inc ${PROJECT_SOURCE_DIR}/apps/nnconform/conformance)
