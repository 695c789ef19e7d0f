# The component `wheel` is an installation inside the Python package, for pyproject.toml. It has no
# mpi.so, which must be built against a cluster's own MPI.
add_custom_target(wheel_contents)

function(nnrun_add_to_wheel folder)
  foreach(target ${ARGN})
    if(TARGET ${target})
      add_dependencies(wheel_contents ${target})
      # A wheel holds no links, so the linker's name for a library would be a second copy.
      set(place DESTINATION ${folder} COMPONENT wheel EXCLUDE_FROM_ALL)
      install(TARGETS ${target} RUNTIME ${place} LIBRARY ${place} NAMELINK_SKIP)
    endif()
  endforeach()
endfunction()

nnrun_add_to_wheel(. nnrun_python)
nnrun_add_to_wheel(bin nnrun nnconform)
nnrun_add_to_wheel(lib libnnrun)
nnrun_add_to_wheel(${NNRUN_PLUGIN_DIR} nnrun_reference nnrun_cpu nnrun_opencl nnrun_cuda
                   read-mat survey-plugin)
install(DIRECTORY ${notices} DESTINATION . COMPONENT wheel EXCLUDE_FROM_ALL)

configure_file(finish_wheel.cmake finish_wheel.cmake @ONLY)
install(SCRIPT ${CMAKE_CURRENT_BINARY_DIR}/finish_wheel.cmake COMPONENT wheel EXCLUDE_FROM_ALL)
