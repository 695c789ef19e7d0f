nnrun_add_core_library(ir)
target_link_libraries(nnrun_ir PUBLIC nnrun_abi nnrun_base)
