find_package(CLI11 REQUIRED)

add_executable(nnconform main.cpp options.cpp)
target_link_libraries(nnconform PRIVATE nnrun_conformance CLI11::CLI11)
target_compile_options(nnconform PRIVATE -O0)
# Every plugin is held against this one.
add_dependencies(nnconform nnrun_reference)
install(TARGETS nnconform)
