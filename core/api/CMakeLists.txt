nnrun_add_core_library(api)
target_include_directories(nnrun_api PRIVATE .)
target_link_libraries(nnrun_api PUBLIC nnrun_run)

# It lies in lib/ on every system, since it finds the plugins in ../lib/nnrun.
add_library(libnnrun SHARED $<TARGET_OBJECTS:nnrun_api>)
add_library(nnrun::nnrun ALIAS libnnrun)
set(exports ${CMAKE_CURRENT_SOURCE_DIR}/cmake/exports.map)
set_target_properties(libnnrun PROPERTIES
  OUTPUT_NAME nnrun EXPORT_NAME nnrun SOVERSION 0 LINKER_LANGUAGE CXX LINK_DEPENDS ${exports}
  LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)
target_include_directories(libnnrun INTERFACE $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}>
                                              $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
target_link_libraries(libnnrun PRIVATE nnrun_run)
# The plugins' threads outlive any call, so it is never unloaded.
target_link_options(libnnrun PRIVATE "LINKER:--version-script=${exports}" LINKER:-z,nodelete)

include(CMakePackageConfigHelpers)
write_basic_package_version_file(nnrun-config-version.cmake COMPATIBILITY SameMajorVersion)
configure_file(cmake/nnrun.pc.in nnrun.pc @ONLY)
install(TARGETS libnnrun EXPORT nnrun-config LIBRARY DESTINATION lib)
install(EXPORT nnrun-config NAMESPACE nnrun:: DESTINATION lib/cmake/nnrun)
install(FILES ${CMAKE_CURRENT_BINARY_DIR}/nnrun-config-version.cmake DESTINATION lib/cmake/nnrun)
install(FILES ${CMAKE_CURRENT_BINARY_DIR}/nnrun.pc DESTINATION lib/pkgconfig)
install(DIRECTORY nnrun TYPE INCLUDE)
