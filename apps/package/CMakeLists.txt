# The manual keeps the checkout's layout, for its links.
install(FILES ${PROJECT_SOURCE_DIR}/README.md ${PROJECT_SOURCE_DIR}/CHANGELOG.md TYPE DOC)
install(DIRECTORY ${PROJECT_SOURCE_DIR}/docs TYPE DOC)
install(DIRECTORY ${PROJECT_SOURCE_DIR}/examples TYPE DOC USE_SOURCE_PERMISSIONS FILES_MATCHING
        PATTERN job.toml PATTERN *.py PATTERN *.c PATTERN CMakeLists.txt
        PATTERN runs EXCLUDE PATTERN __pycache__ EXCLUDE)

include(notices.cmake)
include(wheel.cmake)

set(CPACK_GENERATOR TGZ)
find_program(DPKG_SHLIBDEPS dpkg-shlibdeps)
if(DPKG_SHLIBDEPS)
  list(APPEND CPACK_GENERATOR DEB)
endif()
set(CPACK_PACKAGE_VENDOR "The nnrun project")
set(CPACK_PACKAGE_CONTACT ${CPACK_PACKAGE_VENDOR})
set(CPACK_PACKAGE_FILE_NAME nnrun-${PROJECT_VERSION}-linux-${CMAKE_SYSTEM_PROCESSOR})
set(CPACK_STRIP_FILES ON)
set(CPACK_VERBATIM_VARIABLES ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION science)
string(JOIN "\n" CPACK_DEBIAN_PACKAGE_DESCRIPTION
  "nnrun trains dense and recurrent networks on tables and time series, and"
  "exports them as C or ONNX. One job file gives one model on a CPU, an OpenCL"
  "device or NVIDIA GPUs. The SDK and nnconform are for writing other backends.")

# CPack passes on the variables whose names start with CPACK_.
set(CPACK_PRE_BUILD_SCRIPTS ${CMAKE_CURRENT_SOURCE_DIR}/finish.cmake)
set(CPACK_NNRUN_PLUGIN_DIR ${NNRUN_PLUGIN_DIR})
set(CPACK_NNRUN_BUNDLE_DIR ${NNRUN_BUNDLE_DIR})
set(CPACK_NNRUN_MISSING_NOTICES ${missing_notices})
include(CPack)
