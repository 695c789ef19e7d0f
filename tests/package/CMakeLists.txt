# Sanitized programs are too large to pack, and nobody ships them.
if(NOT NNRUN_SANITIZE)
  nnrun_add_python_tests(package CMAKE=${CMAKE_COMMAND} CPACK=${CMAKE_CPACK_COMMAND})
endif()
