nnrun_add_core_library(ir catalog.cpp listing.cpp program.cpp validate.cpp)
target_link_libraries(nnrun_ir PUBLIC nnrun_abi nnrun_base)
