kp_add_connector(kp_nvtx_connector NVTX SOURCES nvtx_connector.cpp)
