add_executable(nnrun arguments.cpp backends.cpp commands.cpp export.cpp main.cpp)
target_link_libraries(nnrun PRIVATE nnrun_bench nnrun_export nnrun_usage)
# It runs once, and CLI11 takes long to optimise. Nothing in nnrun may have -O0: the linker keeps the
# first copy of each template, so its unoptimised strings and maps would serve the whole program.
set_source_files_properties(arguments.cpp PROPERTIES COMPILE_OPTIONS -O1)
nnrun_install_program(nnrun)
