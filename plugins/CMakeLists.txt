set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/${NNRUN_PLUGIN_DIR})

foreach(folder reference cpu gpu opencl cuda)
  add_subdirectory(${folder})
endforeach()
