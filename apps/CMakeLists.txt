add_subdirectory(nnrun)
add_subdirectory(nnconform)
