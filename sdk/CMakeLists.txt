include(cmake/nnrun-plugin.cmake)

# The stable part, in C.
add_library(nnrun_sdk STATIC c/support.c c/walker.c)
add_library(nnrun::sdk ALIAS nnrun_sdk)
target_include_directories(nnrun_sdk PUBLIC $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/c>)
target_link_libraries(nnrun_sdk PUBLIC nnrun::abi nnrun::math)

# What the bundled plugins share. It may change with any release.
add_library(nnrun_sdk_cpp STATIC cpp/access.cpp cpp/backend.cpp cpp/host_memory.cpp cpp/listing.cpp
                                 cpp/plan.cpp cpp/slots.cpp cpp/tree.cpp cpp/waves.cpp)
add_library(nnrun::sdk_cpp ALIAS nnrun_sdk_cpp)
target_include_directories(nnrun_sdk_cpp PUBLIC $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/cpp>
                           $<BUILD_INTERFACE:${PROJECT_BINARY_DIR}/core/base/include>
                           $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}/nnrun/internal>)
target_link_libraries(nnrun_sdk_cpp PUBLIC nnrun_sdk)
target_compile_features(nnrun_sdk_cpp PUBLIC cxx_std_20)
target_compile_definitions(nnrun_sdk_cpp PRIVATE NNRUN_SDK_VERSION="${PROJECT_VERSION}")

set_target_properties(nnrun_sdk PROPERTIES EXPORT_NAME sdk)
set_target_properties(nnrun_sdk_cpp PROPERTIES EXPORT_NAME sdk_cpp)

include(CMakePackageConfigHelpers)
set(package_dir ${CMAKE_INSTALL_LIBDIR}/cmake/nnrun-sdk)
configure_package_config_file(cmake/nnrun-sdk-config.cmake.in nnrun-sdk-config.cmake
  INSTALL_DESTINATION ${package_dir} PATH_VARS CMAKE_INSTALL_BINDIR CMAKE_INSTALL_INCLUDEDIR)
write_basic_package_version_file(nnrun-sdk-config-version.cmake COMPATIBILITY AnyNewerVersion)
file(RELATIVE_PATH pkgconfig_to_prefix /${CMAKE_INSTALL_LIBDIR}/pkgconfig /)
configure_file(cmake/nnrun-sdk.pc.in nnrun-sdk.pc @ONLY)

install(TARGETS nnrun_abi nnrun_math nnrun_sdk nnrun_sdk_cpp EXPORT nnrun-sdk-targets)
install(EXPORT nnrun-sdk-targets NAMESPACE nnrun:: DESTINATION ${package_dir})
install(FILES cmake/nnrun-plugin.cmake cmake/plugin.map
              ${CMAKE_CURRENT_BINARY_DIR}/nnrun-sdk-config.cmake
              ${CMAKE_CURRENT_BINARY_DIR}/nnrun-sdk-config-version.cmake
        DESTINATION ${package_dir})
install(FILES ${CMAKE_CURRENT_BINARY_DIR}/nnrun-sdk.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)
install(DIRECTORY ../core/abi/nnrun ../core/math/nnrun c/nnrun TYPE INCLUDE)
install(DIRECTORY cpp/sdk DESTINATION ${CMAKE_INSTALL_INCLUDEDIR}/nnrun/internal)
install(FILES ../core/base/float_environment.hpp
        DESTINATION ${CMAKE_INSTALL_INCLUDEDIR}/nnrun/internal/base)
install(DIRECTORY example DESTINATION ${CMAKE_INSTALL_DATADIR}/nnrun)
