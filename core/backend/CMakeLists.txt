find_package(Boost 1.74 REQUIRED CONFIG)

nnrun_add_core_library(backend device.cpp discovery.cpp plugin.cpp transfers.cpp)
target_link_libraries(nnrun_backend PUBLIC nnrun_program PRIVATE Boost::headers ${CMAKE_DL_LIBS})
target_compile_definitions(nnrun_backend PRIVATE BOOST_DLL_USE_STD_FS
                                                 NNRUN_PLUGIN_DIR="${NNRUN_PLUGIN_DIR}")
