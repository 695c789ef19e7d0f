nnrun_add_unit_test(conformance SOURCES cases_test.cpp LIBRARIES nnrun_conformance)
target_compile_definitions(conformance_tests PRIVATE REFERENCE_FILE="$<TARGET_FILE:nnrun_reference>")
add_dependencies(conformance_tests nnrun_reference)

add_test(NAME conform.reference COMMAND nnconform reference)
if(TARGET nnrun_cpu)
  add_test(NAME conform.cpu COMMAND nnconform cpu)
endif()
