kp_add_connector(kp_papi_connector PAPI SOURCES papi_connector.cpp)
