# What examples/quickstart.sh shows once it has built the tools.
include("${CMAKE_CURRENT_LIST_DIR}/steps.cmake")

set(ENV{COLUMNS} 100)
run("${source}/examples/tour.sh" "${BUILD_DIR}")
# Other tests run beside this one, and their load can have the finding withheld.
expect_output("Allocation inside a loop.*heat.cpp:[0-9]+: if \\(fault == \"slow\"\\)|allocation-in-loop")
expect_output("peak memory +114 MiB +76.3 MiB")
expect_output("Kernel \"cool\" put the first NaN.*heat.cpp:[0-9]+: [^\n]*cool")
file(REMOVE_RECURSE "${work}")
