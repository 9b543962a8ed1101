// Prints a line for each SIGUSR1 or SIGRTMIN, and ends on SIGUSR2.
#include <csignal>
#include <iostream>

int main() {
  sigset_t wanted;
  sigemptyset(&wanted);
  for (const int signal : {SIGUSR1, SIGUSR2, SIGRTMIN}) sigaddset(&wanted, signal);
  sigprocmask(SIG_BLOCK, &wanted, nullptr);
  std::cout << "waiting" << std::endl;
  while (sigwaitinfo(&wanted, nullptr) != SIGUSR2) std::cout << "signal" << std::endl;
}
