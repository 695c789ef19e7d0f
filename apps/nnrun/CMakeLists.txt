add_executable(nnrun)
nnrun_add_sources(nnrun "^$")
target_include_directories(nnrun PRIVATE .)
target_link_libraries(nnrun PRIVATE nnrun_run nnrun_usage)
# The time goes into the core and the plugins. Nothing in nnrun may have -O0: the linker keeps the
# first copy of each template, so its unoptimised strings and maps would serve the whole program.
target_compile_options(nnrun PRIVATE $<$<CONFIG:Release>:-O1>)
set_source_files_properties(bench/matvec.cpp PROPERTIES COMPILE_OPTIONS -O3)
nnrun_install_program(nnrun)
