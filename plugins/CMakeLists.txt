set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/${NNRUN_PLUGIN_DIR})

add_subdirectory(gpu EXCLUDE_FROM_ALL)
foreach(name reference cpu opencl cuda mpi)
  add_subdirectory(${name})
  if(TARGET nnrun_${name})
    install(TARGETS nnrun_${name} DESTINATION ${NNRUN_PLUGIN_DIR})
  endif()
endforeach()
