kp_add_tool(kp_recorder
  SOURCES recorder.cpp call_traffic.cpp core_use.cpp end_record.cpp host_gaps.cpp idle_estimate.cpp
    idle_log.cpp io_log.cpp metrics.cpp papi_metrics.cpp process_growth.cpp recording.cpp series_recorder.cpp
  LINK kp_recorded_times kp_source $<TARGET_NAME_IF_EXISTS:kp::PAPI>)
