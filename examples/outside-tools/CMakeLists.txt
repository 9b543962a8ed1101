# A project of its own, which needs only the installed package:
#   cmake -S examples/outside-tools -B build-outside -DKokkosTools_ROOT=<the installed folder>
cmake_minimum_required(VERSION 3.18)
project(OutsideTools C CXX)

find_package(KokkosTools 5.3 REQUIRED)
find_package(Threads REQUIRED)

add_library(heap_sampler MODULE heap_sampler.cpp)
target_compile_features(heap_sampler PRIVATE cxx_std_17)
target_link_libraries(heap_sampler PRIVATE KokkosTools::tools_api Threads::Threads)

add_library(region_peaks MODULE region_peaks.c)
target_link_libraries(region_peaks PRIVATE KokkosTools::tools_api)
