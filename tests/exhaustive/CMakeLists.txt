# Takes minutes, so it is built with the tests but ctest does not run it.
find_package(CLI11 REQUIRED)
find_package(Threads REQUIRED)
include(CheckCXXSourceRuns)

add_executable(math_exhaustive main.cpp sweep.cpp)
target_link_libraries(math_exhaustive PRIVATE nnrun::math CLI11::CLI11 Threads::Threads)

# Without traps the compiler may turn selects into blends; no value changes.
set(sweep_options -O3 -fno-trapping-math)
if(NOT CMAKE_CROSSCOMPILING)
  check_cxx_source_runs([[
    int main() { return !(__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma")); }
  ]] NNRUN_HOST_HAS_AVX2)
endif()
if(NNRUN_HOST_HAS_AVX2)
  list(APPEND sweep_options -mavx2 -mfma)
endif()
set_source_files_properties(sweep.cpp PROPERTIES COMPILE_OPTIONS "${sweep_options}")
set_source_files_properties(main.cpp PROPERTIES COMPILE_OPTIONS -O0)
