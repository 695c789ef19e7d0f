find_package(CLI11 REQUIRED)

add_executable(nnrun arguments.cpp backends.cpp commands.cpp export.cpp main.cpp)
target_link_libraries(nnrun PRIVATE nnrun_bench nnrun_export CLI11::CLI11)
# It runs once, and CLI11 takes long to optimise.
set_source_files_properties(arguments.cpp PROPERTIES COMPILE_OPTIONS -O0)
install(TARGETS nnrun)
