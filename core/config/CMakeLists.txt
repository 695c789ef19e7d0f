find_package(tomlplusplus REQUIRED)

nnrun_add_core_library(config)
target_link_libraries(nnrun_config PUBLIC nnrun_search PRIVATE tomlplusplus::tomlplusplus)
