find_package(nlohmann_json REQUIRED)

set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS page/style.css)
file(READ page/style.css style)
file(CONFIGURE OUTPUT style.inc CONTENT "R\"embedded(@style@)embedded\"" @ONLY)

nnrun_add_core_library(report
  baseline.cpp confusion.cpp console.cpp csv_text.cpp facts.cpp findings.cpp fit.cpp json.cpp
  metrics.cpp network_text.cpp points.cpp predictions.cpp summary.cpp test_predictions.cpp
  page/chart.cpp page/confusion_matrix.cpp page/diagram.cpp page/fit_plots.cpp page/loss_plots.cpp
  page/markup.cpp page/member_table.cpp page/network_drawing.cpp page/page.cpp page/scale.cpp
  page/score_table.cpp)
target_include_directories(nnrun_report PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
target_link_libraries(nnrun_report
  PUBLIC nnrun_base nnrun_data nnrun_store
  PRIVATE nnrun_abi nlohmann_json::nlohmann_json)
