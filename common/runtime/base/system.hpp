// Small questions to the system. None allocates or needs the C++ library.
#pragma once

#include <link.h>
#include <sched.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <cstddef>

namespace kp {

inline pid_t this_thread() { return static_cast<pid_t>(syscall(SYS_gettid)); }

/// Those that a thread, by default the caller, may run on; none if the system does not tell.
inline cpu_set_t allowed_cpus(pid_t thread = 0) {
  cpu_set_t cpus{};
  sched_getaffinity(thread, sizeof(cpus), &cpus);
  return cpus;
}

/// The program and its libraries, in the order of their loading, and under the loader's lock.
template <class Visit>
void for_each_loaded_object(Visit visit) {
  dl_iterate_phdr(
      [](dl_phdr_info* info, std::size_t /*size*/, void* data) {
        (*static_cast<Visit*>(data))(*info);
        return 0;
      },
      &visit);
}

}  // namespace kp
