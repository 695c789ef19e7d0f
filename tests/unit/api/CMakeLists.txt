nnrun_add_unit_test(api SOURCES api_test.cpp LIBRARIES nnrun::nnrun)
set_target_properties(api_tests PROPERTIES INSTALL_RPATH ${PROJECT_BINARY_DIR}/lib)
add_dependencies(api_tests nnrun_reference)
