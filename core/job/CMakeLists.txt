find_package(tomlplusplus REQUIRED)

nnrun_add_core_library(job
  comments.cpp forms.cpp job.cpp keys.cpp network_keys.cpp setting.cpp tap_forms.cpp value.cpp)
target_link_libraries(nnrun_job PUBLIC nnrun_base nnrun_nn PRIVATE tomlplusplus::tomlplusplus)
