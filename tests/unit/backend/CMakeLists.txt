nnrun_add_unit_test(backend SOURCES loader_test.cpp LIBRARIES nnrun_trial)
target_compile_definitions(backend_tests PRIVATE
  PLUGIN_FOLDER="$<TARGET_FILE_DIR:nnrun_reference>" FAULTY_FOLDER="$<TARGET_FILE_DIR:nnrun_crash>")
add_dependencies(backend_tests nnrun_reference faulty_plugins)
