cmake_minimum_required(VERSION 3.22)
if(NOT TARGET nnrun::sdk)
  project(nnrun-reference LANGUAGES C CXX)
  find_package(nnrun-sdk REQUIRED)
endif()

add_library(nnrun_reference_kernels STATIC executable.cpp kernels.cpp)
set_target_properties(nnrun_reference_kernels PROPERTIES POSITION_INDEPENDENT_CODE ON)
target_include_directories(nnrun_reference_kernels PUBLIC ${CMAKE_CURRENT_SOURCE_DIR}/..)
target_link_libraries(nnrun_reference_kernels PUBLIC nnrun::sdk_cpp)

nnrun_add_plugin(reference plugin.cpp)
target_link_libraries(nnrun_reference PRIVATE nnrun_reference_kernels)
