nnrun_add_core_library(program catalog.cpp listing.cpp program.cpp validate.cpp)
target_link_libraries(nnrun_program PUBLIC nnrun_abi nnrun_base)
