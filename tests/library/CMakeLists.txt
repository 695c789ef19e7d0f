add_executable(train_in_memory train_in_memory.cpp)
target_include_directories(train_in_memory PRIVATE ${PROJECT_SOURCE_DIR}/tests)
target_link_libraries(train_in_memory PRIVATE nnrun_run)

nnrun_add_python_tests(embedding TRAIN_IN_MEMORY=$<TARGET_FILE:train_in_memory>
  NNRUN_PLUGIN_PATH=${PROJECT_BINARY_DIR}/${NNRUN_PLUGIN_DIR} BUILD_FOLDER=${PROJECT_BINARY_DIR})
