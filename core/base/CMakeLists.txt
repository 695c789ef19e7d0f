find_package(cereal REQUIRED)
find_package(fmt REQUIRED)
find_package(OpenSSL REQUIRED COMPONENTS Crypto)

nnrun_add_core_library(base child_process.cpp memory.cpp nearest_name.cpp pace.cpp sha256.cpp)
target_link_libraries(nnrun_base PUBLIC cereal::cereal fmt::fmt PRIVATE OpenSSL::Crypto)
target_compile_definitions(nnrun_base PUBLIC NNRUN_VERSION="${PROJECT_VERSION}")
