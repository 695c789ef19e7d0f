add_subdirectory(usage)
add_subdirectory(nnrun)
add_subdirectory(nnconform)
add_subdirectory(package)
