# The package's extension. build/python holds the package as a wheel lays it out, for PYTHONPATH.
if(NNRUN_SANITIZE OR NNRUN_FUZZ OR CMAKE_CROSSCOMPILING)
  return()
endif()
if(NNRUN_PYTHON AND NOT SKBUILD)
  set(Python_EXECUTABLE ${NNRUN_PYTHON})
endif()
find_package(Python 3.10 QUIET COMPONENTS Interpreter Development.Module)
if(Python_FOUND)
  execute_process(COMMAND ${Python_EXECUTABLE} -m nanobind --cmake_dir
                  OUTPUT_VARIABLE nanobind_folder OUTPUT_STRIP_TRAILING_WHITESPACE ERROR_QUIET)
  find_package(nanobind 3.1 CONFIG QUIET HINTS ${nanobind_folder})
endif()
if(NOT nanobind_FOUND)
  if(SKBUILD)
    message(FATAL_ERROR "The package needs the headers of Python 3.10 or later (python3-dev)")
  elseif(NNRUN_TESTS)
    message(STATUS "Leaving out the Python package: it needs Python's headers and nanobind 3.1")
  endif()
  return()
endif()

# With nanobind's own code in a package of its own, one binary serves every Python from 3.10.
# That package's name becomes a macro, in which clang-tidy would take a hyphen for a minus.
nanobind_add_module(nnrun_python BACKEND_MODULE nanobind_backend BACKEND_PYPI nanobind_backend
                    NB_SUPPRESS_WARNINGS NOMINSIZE
                    binding/data.cpp binding/listener.cpp binding/module.cpp binding/table.cpp)
target_link_libraries(nnrun_python PRIVATE nnrun::nnrun)

set(package ${PROJECT_BINARY_DIR}/python/nnrun)
set_target_properties(nnrun_python PROPERTIES
  OUTPUT_NAME _core LIBRARY_OUTPUT_DIRECTORY ${package} INSTALL_RPATH $ORIGIN/lib)
file(MAKE_DIRECTORY ${package})
file(GLOB sources CONFIGURE_DEPENDS nnrun/*.py nnrun/*.pyi nnrun/py.typed)
foreach(path ${sources} ${PROJECT_BINARY_DIR}/bin ${PROJECT_BINARY_DIR}/lib)
  get_filename_component(name ${path} NAME)
  file(CREATE_LINK ${path} ${package}/${name} SYMBOLIC)
endforeach()
