add_library(nnrun_abi INTERFACE)
add_library(nnrun::abi ALIAS nnrun_abi)
set_target_properties(nnrun_abi PROPERTIES EXPORT_NAME abi)
target_include_directories(nnrun_abi INTERFACE $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}>
                                               $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
