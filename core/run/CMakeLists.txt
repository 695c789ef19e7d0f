set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS report/page/style.css)
file(READ report/page/style.css style)
file(CONFIGURE OUTPUT style.inc CONTENT "R\"embedded(@style@)embedded\"" @ONLY)

nnrun_add_core_library(run)
target_include_directories(nnrun_run PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
target_link_libraries(nnrun_run PUBLIC nnrun_config nnrun_io)
add_dependencies(nnrun_run survey-plugin)
set_source_files_properties(devices/noise.cpp PROPERTIES COMPILE_OPTIONS -O3)
