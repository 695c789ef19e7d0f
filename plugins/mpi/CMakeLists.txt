cmake_minimum_required(VERSION 3.22)
if(NOT TARGET nnrun::sdk)
  project(nnrun-mpi LANGUAGES C CXX)
  find_package(nnrun-sdk REQUIRED)
endif()

find_package(MPI QUIET COMPONENTS C)
# The target MPI::MPI_C exists even where MPI doesn't.
if(NOT MPI_C_FOUND)
  message(STATUS "Leaving out training under mpirun: no MPI library was found")
  return()
endif()
find_package(Threads REQUIRED)

# It is no backend, so its name lacks their prefix.
add_library(nnrun_mpi MODULE messenger.c)
target_link_libraries(nnrun_mpi PRIVATE nnrun::sdk MPI::MPI_C Threads::Threads)
target_compile_definitions(nnrun_mpi PRIVATE _POSIX_C_SOURCE=200809L)
set_target_properties(nnrun_mpi PROPERTIES PREFIX "" OUTPUT_NAME mpi C_VISIBILITY_PRESET hidden
                                           INSTALL_RPATH_USE_LINK_PATH ON)
