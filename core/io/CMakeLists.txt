find_package(FastFloat REQUIRED)
find_package(nlohmann_json REQUIRED)
find_package(pugixml REQUIRED)
find_package(ZLIB REQUIRED)
# Debian's package file for libzip demands its command-line tools too.
find_path(ZIP_INCLUDE_DIR zip.h REQUIRED)
find_library(ZIP_LIBRARY zip REQUIRED)

nnrun_add_core_library(io "matlab/matio|export/onnx/protobuf.*")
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

# ONNX's schema is compiled here, against protobuf's small runtime.
option(NNRUN_ONNX "Export to ONNX, where ONNX and protobuf are installed" ON)
find_file(ONNX_SCHEMA onnx/onnx.proto)
find_package(Protobuf CONFIG QUIET)
if(TARGET protobuf::libprotobuf-lite AND TARGET protobuf::protoc)
  # From version 22 on it needs Abseil, and only its own package knows which parts.
  set(PROTOC protobuf::protoc)
  set(PROTOBUF_LITE protobuf::libprotobuf-lite)
else()
  # Statically, so that nnrun doesn't need it where it is installed.
  find_program(PROTOC protoc)
  find_library(PROTOBUF_LITE libprotobuf-lite.a)
endif()
if(NNRUN_ONNX AND ONNX_SCHEMA AND PROTOC AND PROTOBUF_LITE)
  find_package(Threads REQUIRED)
  get_filename_component(schema_folder ${ONNX_SCHEMA} DIRECTORY)
  set(generated ${CMAKE_CURRENT_BINARY_DIR}/generated)
  file(MAKE_DIRECTORY ${generated})
  add_custom_command(
    OUTPUT ${generated}/onnx.pb.cc ${generated}/onnx.pb.h
    COMMAND ${PROTOC} -I ${schema_folder} --cpp_out=lite:${generated} ${ONNX_SCHEMA}
    DEPENDS ${ONNX_SCHEMA} VERBATIM)
  add_library(nnrun_onnx_schema STATIC ${generated}/onnx.pb.cc)
  target_compile_options(nnrun_onnx_schema PRIVATE -w -O1)
  set_target_properties(nnrun_onnx_schema PROPERTIES EXPORT_COMPILE_COMMANDS OFF UNITY_BUILD OFF)
  target_include_directories(nnrun_onnx_schema SYSTEM PUBLIC ${generated})
  target_link_libraries(nnrun_onnx_schema PUBLIC ${PROTOBUF_LITE} Threads::Threads)
  target_sources(nnrun_io PRIVATE export/onnx/protobuf.cpp)
  target_link_libraries(nnrun_io PRIVATE nnrun_onnx_schema)
else()
  message(STATUS "Leaving out ONNX export: ONNX or protobuf is not installed, or NNRUN_ONNX is off")
  target_sources(nnrun_io PRIVATE export/onnx/protobuf_absent.cpp)
endif()
