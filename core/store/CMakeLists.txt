find_package(nlohmann_json REQUIRED)

nnrun_add_core_library(store checkpoint.cpp files.cpp history.cpp history_file.cpp model.cpp
                       network_json.cpp run_folder.cpp safetensors.cpp)
target_link_libraries(nnrun_store PUBLIC nnrun_data nnrun_nn
                      PRIVATE nlohmann_json::nlohmann_json)
