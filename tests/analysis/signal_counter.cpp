// Prints a line for each SIGUSR1, and ends on SIGUSR2.
#include <csignal>
#include <iostream>

int main() {
  sigset_t both;
  sigemptyset(&both);
  sigaddset(&both, SIGUSR1);
  sigaddset(&both, SIGUSR2);
  sigprocmask(SIG_BLOCK, &both, nullptr);
  std::cout << "waiting" << std::endl;
  while (sigwaitinfo(&both, nullptr) != SIGUSR2) std::cout << "signal" << std::endl;
}
