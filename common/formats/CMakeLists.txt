kp_add_shared_code(kp_json json/field.cpp)
target_link_libraries(kp_json PUBLIC kp::rapidjson PRIVATE kp::float)

kp_add_shared_code(kp_profile profile/call_tree.cpp profile/code.cpp profile/code_profile.cpp
  profile/gpu_profile.cpp profile/host_profile.cpp profile/lambdas.cpp profile/profile.cpp profile/profile_json.cpp
  profile/series.cpp)
kp_add_shared_code(kp_position position/position.cpp)
kp_add_shared_code(kp_check check/record.cpp check/result.cpp check/settings.cpp)
target_link_libraries(kp_profile PUBLIC kp_json)
target_link_libraries(kp_position PUBLIC kp_json)
target_link_libraries(kp_check PUBLIC kp_json kp_pattern)
