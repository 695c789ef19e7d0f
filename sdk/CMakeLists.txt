include(cmake/nnrun-plugin.cmake)

# The stable part, in C.
add_library(nnrun_sdk STATIC c/support.c c/walker.c)
add_library(nnrun::sdk ALIAS nnrun_sdk)
target_include_directories(nnrun_sdk PUBLIC $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/c>)
target_link_libraries(nnrun_sdk PUBLIC nnrun::abi nnrun::math)

# What the bundled plugins share. It may change with any release.
add_library(nnrun_sdk_cpp STATIC cpp/access.cpp cpp/backend.cpp cpp/host_memory.cpp cpp/plan.cpp
                                 cpp/slots.cpp cpp/tree.cpp cpp/waves.cpp)
add_library(nnrun::sdk_cpp ALIAS nnrun_sdk_cpp)
target_include_directories(nnrun_sdk_cpp PUBLIC $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/cpp>)
target_link_libraries(nnrun_sdk_cpp PUBLIC nnrun_sdk)
target_compile_features(nnrun_sdk_cpp PUBLIC cxx_std_20)
target_compile_definitions(nnrun_sdk_cpp PRIVATE NNRUN_SDK_VERSION="${PROJECT_VERSION}")
