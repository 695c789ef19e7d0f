foreach(folder reference cpu gpu opencl cuda)
  add_subdirectory(${folder})
endforeach()
