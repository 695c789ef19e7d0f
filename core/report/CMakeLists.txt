find_package(nlohmann_json REQUIRED)

nnrun_add_core_library(report console.cpp facts.cpp json.cpp metrics.cpp predictions.cpp summary.cpp)
target_link_libraries(nnrun_report PUBLIC nnrun_base nnrun_data PRIVATE nnrun_abi nlohmann_json::nlohmann_json)
