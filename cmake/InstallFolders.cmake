# Job scripts name `lib`, also where the system's habit is `lib64`. This is no cache entry: one of
# the type PATH would resolve the user's relative folder against the current directory.
if(NOT CMAKE_INSTALL_LIBDIR)
  set(CMAKE_INSTALL_LIBDIR lib)
endif()

if(KP_IS_TOP_LEVEL)
  include(GNUInstallDirs)
  return()
endif()

# GNUInstallDirs writes to the cache, and so would choose a parent project's folders too.
if(NOT CMAKE_INSTALL_BINDIR)
  set(CMAKE_INSTALL_BINDIR bin)
endif()
if(NOT CMAKE_INSTALL_INCLUDEDIR)
  set(CMAKE_INSTALL_INCLUDEDIR include)
endif()
set(CMAKE_INSTALL_DOCDIR share/doc/KokkosTools) # Or our README would replace the parent's.
foreach(folder BINDIR LIBDIR)
  get_filename_component(CMAKE_INSTALL_FULL_${folder} "${CMAKE_INSTALL_${folder}}" ABSOLUTE
    BASE_DIR "${CMAKE_INSTALL_PREFIX}")
endforeach()
