cmake_minimum_required(VERSION 3.22)
project(nnrun VERSION 0.2.0 LANGUAGES C CXX
        DESCRIPTION "Trains neural networks, to the same bytes on every device")

option(NNRUN_TESTS "Build the tests" ON)
option(NNRUN_FUZZ "Build for tests/fuzz/run.py, with Clang's sanitizers" OFF)
option(NNRUN_SANITIZE "Build everything with ASan and UBSan" OFF)
option(NNRUN_WERROR "Treat warnings as errors" OFF)

if(NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()
string(REPLACE "-O3" "-O2" CMAKE_CXX_FLAGS_RELEASE "${CMAKE_CXX_FLAGS_RELEASE}")

set(CMAKE_C_STANDARD 99)
set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_C_VISIBILITY_PRESET hidden)
set(CMAKE_CXX_VISIBILITY_PRESET hidden)
set(CMAKE_VISIBILITY_INLINES_HIDDEN ON)

include(GNUInstallDirs)

# The build tree has the layout of an installation, so one rule finds the plugins in both.
set(NNRUN_PLUGIN_DIR lib/nnrun)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
# Where the .tar.gz has the libraries that it brings along, as seen from programs and from plugins.
set(NNRUN_BUNDLE_DIR ${NNRUN_PLUGIN_DIR}/bundled)
list(APPEND CMAKE_INSTALL_RPATH $ORIGIN/../${NNRUN_BUNDLE_DIR} $ORIGIN/bundled)
# Otherwise CMake pads the build tree's RUNPATH with empty entries, which mean the current folder.
set(CMAKE_BUILD_WITH_INSTALL_RPATH ON)
set(CMAKE_INSTALL_RPATH_USE_LINK_PATH ON)

# Contraction would change results, on the host too.
add_compile_options(-ffp-contract=off -Wall -Wextra -Wpedantic -Wshadow
                    -Wno-missing-field-initializers $<$<BOOL:${NNRUN_WERROR}>:-Werror>)

if(NNRUN_FUZZ)
  add_compile_options(-O1 -gline-tables-only -D_GLIBCXX_ASSERTIONS -fno-sanitize-recover=all
                      -fsanitize=fuzzer-no-link,address,undefined,float-cast-overflow)
  add_link_options(-fsanitize=address,undefined)
elseif(NNRUN_SANITIZE)
  # oneTBB's tasks lack the type information that the check of virtual calls needs.
  set(sanitizers -fsanitize=address,undefined,float-cast-overflow -fno-sanitize=vptr)
  add_compile_options(-O1 -g1 -fno-omit-frame-pointer ${sanitizers} -fno-sanitize-recover=all)
  add_link_options(${sanitizers})
endif()

add_subdirectory(core)
add_subdirectory(sdk)
add_subdirectory(plugins)
add_subdirectory(apps)
if(NNRUN_TESTS)
  enable_testing()
  add_subdirectory(tests)
  include(tests/sanitizers/sanitizers.cmake)
endif()
