include(CMakePackageConfigHelpers)

set(package_dir "${CMAKE_INSTALL_LIBDIR}/cmake/KokkosTools")
configure_package_config_file(cmake/KokkosToolsConfig.cmake.in
  "${PROJECT_BINARY_DIR}/package/KokkosToolsConfig.cmake" INSTALL_DESTINATION "${package_dir}")
write_basic_package_version_file("${PROJECT_BINARY_DIR}/package/KokkosToolsConfigVersion.cmake"
  COMPATIBILITY SameMajorVersion)
install(DIRECTORY "${PROJECT_BINARY_DIR}/package/" DESTINATION "${package_dir}")
install(DIRECTORY cmake/ctest/ DESTINATION "${package_dir}")
install(EXPORT KokkosToolsTargets NAMESPACE KokkosTools:: DESTINATION "${package_dir}")
install(FILES LICENSE README.md TYPE DOC)
install(DIRECTORY docs TYPE DOC)

if(KP_IS_TOP_LEVEL)
  set(CPACK_GENERATOR TGZ)
  set(CPACK_PACKAGE_NAME kokkos-tools)
  set(CPACK_SOURCE_GENERATOR TGZ)
  set(CPACK_SOURCE_IGNORE_FILES "/\\\\.git/" "^${PROJECT_SOURCE_DIR}/build" "^${PROJECT_BINARY_DIR}/")
  include(CPack)
endif()
