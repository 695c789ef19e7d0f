add_library(nnrun_reference_kernels STATIC executable.cpp kernels.cpp)
target_include_directories(nnrun_reference_kernels PUBLIC ${CMAKE_CURRENT_SOURCE_DIR}/..)
target_link_libraries(nnrun_reference_kernels PUBLIC nnrun::sdk_cpp)

nnrun_add_plugin(reference plugin.cpp)
target_link_libraries(nnrun_reference PRIVATE nnrun_reference_kernels)
