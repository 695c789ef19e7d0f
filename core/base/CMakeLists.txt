find_package(Boost 1.74 REQUIRED CONFIG)
find_package(cereal REQUIRED)
find_package(fmt REQUIRED)
find_package(Iconv REQUIRED)
find_package(OpenSSL REQUIRED COMPONENTS Crypto)
find_package(Threads REQUIRED)
find_path(UTF8PROC_INCLUDE_DIR utf8proc.h REQUIRED)
find_library(UTF8PROC_LIBRARY utf8proc REQUIRED)

nnrun_add_core_library(base)
target_include_directories(nnrun_base SYSTEM PUBLIC ${UTF8PROC_INCLUDE_DIR})
target_link_libraries(nnrun_base PUBLIC cereal::cereal fmt::fmt Threads::Threads ${UTF8PROC_LIBRARY}
                      PRIVATE Boost::headers Iconv::Iconv OpenSSL::Crypto ${CMAKE_DL_LIBS})
target_compile_definitions(nnrun_base
  PUBLIC NNRUN_VERSION="${PROJECT_VERSION}" NNRUN_PLUGIN_DIR="${NNRUN_PLUGIN_DIR}"
  # Boost doesn't see glibc's vfork, and its streams' flush fails to finish a partial write, which
  # a pipe never makes of PIPE_BUF bytes.
  PRIVATE BOOST_PROCESS_USE_STD_FS BOOST_POSIX_HAS_VFORK=1 BOOST_PROCESS_PIPE_SIZE=4096)
