find_package(FastFloat REQUIRED)
find_package(nlohmann_json REQUIRED)
find_package(pugixml REQUIRED)
find_package(ZLIB REQUIRED)
# Debian's package file for libzip demands its command-line tools too.
find_path(ZIP_INCLUDE_DIR zip.h REQUIRED)
find_library(ZIP_LIBRARY zip REQUIRED)

nnrun_add_core_library(io matlab/matio)
target_include_directories(nnrun_io SYSTEM PRIVATE ${ZIP_INCLUDE_DIR})
target_include_directories(nnrun_io PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
target_link_libraries(nnrun_io
  PUBLIC nnrun_train PRIVATE FastFloat::fast_float pugixml::pugixml ZLIB::ZLIB ${ZIP_LIBRARY})
set_source_files_properties(readers/elements.cpp readers/record_batch.cpp
                            PROPERTIES COMPILE_OPTIONS "${NNRUN_VECTORIZE}")

# matio brings HDF5 and dozens of other libraries along, so only a helper program links it.
option(NNRUN_MATIO "Read MATLAB files of version 7.3, where matio is installed" ON)
find_path(MATIO_INCLUDE_DIR matio.h)
find_library(MATIO_LIBRARY libmatio.so)
if(NNRUN_MATIO AND MATIO_INCLUDE_DIR AND MATIO_LIBRARY)
  nnrun_add_helper(read-mat matlab/matio.cpp nnrun_data ZLIB::ZLIB ${MATIO_LIBRARY})
  target_sources(read-mat PRIVATE readers/unpacking.cpp)
  target_include_directories(read-mat PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/include)
  target_include_directories(read-mat SYSTEM PRIVATE ${MATIO_INCLUDE_DIR})
  add_dependencies(nnrun_io read-mat)
else()
  message(STATUS "Leaving out .mat files of version 7.3: matio is not installed, or NNRUN_MATIO is off")
endif()

# Exported C carries its own copy of the math functions that it needs.
set(math_files ${PROJECT_SOURCE_DIR}/core/math/nnrun/math_coefficients-inl.h
               ${PROJECT_SOURCE_DIR}/core/math/nnrun/math_real-inl.h)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${math_files})
set(math_text "")
foreach(file ${math_files})
  file(READ ${file} text)
  string(APPEND math_text "R\"embedded(${text})embedded\"\n")
endforeach()
file(CONFIGURE OUTPUT math_text.inc CONTENT "@math_text@" @ONLY)
