add_library(nnrun_math INTERFACE)
add_library(nnrun::math ALIAS nnrun_math)
set_target_properties(nnrun_math PROPERTIES EXPORT_NAME math)
target_include_directories(nnrun_math INTERFACE $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}>
                                                $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
target_compile_options(nnrun_math INTERFACE -ffp-contract=off)
# For fma alone, where the compiler may not assume the instruction.
target_link_libraries(nnrun_math INTERFACE m)
