kp_add_shared_code(kp_profile profile/call_tree.cpp profile/code.cpp profile/code_json.cpp
  profile/code_profile.cpp profile/gpu_json.cpp profile/gpu_profile.cpp
  profile/profile.cpp profile/profile_json.cpp profile/series.cpp
  profile/series_json.cpp profile/write_profile.cpp)
target_link_libraries(kp_profile PRIVATE kp::json)

kp_add_shared_code(kp_position position/position.cpp position/write_position.cpp)
target_link_libraries(kp_position PRIVATE kp::json)

kp_add_shared_code(kp_check check/result.cpp check/record.cpp check/settings.cpp
  check/write_result.cpp)
target_link_libraries(kp_check PUBLIC kp_pattern PRIVATE kp::json)
