add_library(embedded MODULE embedded.cpp)
target_link_libraries(embedded PRIVATE nnrun_runtime)

nnrun_add_unit_test(runtime SOURCES loader_test.cpp LIBRARIES nnrun_run)
target_compile_definitions(runtime_tests PRIVATE EMBEDDED_CORE="$<TARGET_FILE:embedded>"
  PLUGIN_FOLDER="$<TARGET_FILE_DIR:nnrun_reference>" FAULTY_FOLDER="$<TARGET_FILE_DIR:nnrun_crash>")
add_dependencies(runtime_tests nnrun_reference faulty_plugins embedded)
