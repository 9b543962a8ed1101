// A process whose `main` leaves by `pthread_exit` ends with its last thread. Ours must not count.
#pragma once

#include "runtime/io/warnings.hpp"

namespace kp {

/// Call once the thread that started the tools is ending; until then it keeps the process alive.
void exit_after_the_programs_last_thread(Warnings& warnings);

}  // namespace kp
