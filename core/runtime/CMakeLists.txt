find_package(Boost 1.74 REQUIRED CONFIG)

nnrun_add_core_library(runtime survey_main)
target_link_libraries(nnrun_runtime PUBLIC nnrun_ir PRIVATE Boost::headers ${CMAKE_DL_LIBS})
target_compile_definitions(nnrun_runtime PRIVATE BOOST_DLL_USE_STD_FS)
nnrun_add_helper(survey-plugin survey_main.cpp nnrun_runtime)
