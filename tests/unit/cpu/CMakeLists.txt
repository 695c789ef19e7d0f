if(NOT TARGET nnrun_cpu)
  return()
endif()

nnrun_add_unit_test(cpu SOURCES cpu_test.cpp fusion_test.cpp row_major_test.cpp LIBRARIES nnrun_conformance)
target_compile_definitions(cpu_tests PRIVATE CPU_FILE="$<TARGET_FILE:nnrun_cpu>"
                                             REFERENCE_FILE="$<TARGET_FILE:nnrun_reference>")
add_dependencies(cpu_tests nnrun_cpu nnrun_reference)

foreach(target avx512 avx2 neon portable)
  add_test(NAME conform.cpu.${target} COMMAND nnconform cpu)
  set_tests_properties(conform.cpu.${target} PROPERTIES
    ENVIRONMENT NNRUN_CPU_TARGET=${target} SKIP_REGULAR_EXPRESSION "this machine can only run")
endforeach()
# The narrower vectors take other instructions, and fewer registers.
add_test(NAME cpu.avx2 COMMAND cpu_tests --gtest_filter=Fusion.*:RowMajor.*)
set_tests_properties(cpu.avx2 PROPERTIES
  ENVIRONMENT NNRUN_CPU_TARGET=avx2 SKIP_REGULAR_EXPRESSION "this machine can only run")
foreach(threads 1 5)
  add_test(NAME conform.cpu.threads_${threads} COMMAND nnconform cpu --threads ${threads})
endforeach()
