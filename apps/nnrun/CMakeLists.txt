add_executable(nnrun arguments.cpp backends.cpp commands.cpp export.cpp main.cpp)
target_link_libraries(nnrun PRIVATE nnrun_bench nnrun_export nnrun_usage)
# It runs once, and CLI11 takes long to optimise.
set_source_files_properties(arguments.cpp PROPERTIES COMPILE_OPTIONS -O0)
nnrun_install_program(nnrun)
