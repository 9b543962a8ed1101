#include "runtime/io/process.hpp"

#include <dirent.h>
#include <sys/resource.h>
#include <unistd.h>

#include <array>
#include <memory>

#include "runtime/base/clock.hpp"
#include "runtime/base/file.hpp"
#include "runtime/base/system.hpp"
#include "runtime/base/text.hpp"
#include "runtime/io/launcher.hpp"

namespace kp {

std::vector<std::string> command_of(int process) {
  const std::string name = process == getpid() ? "self" : std::to_string(process);
  const std::string words = read_file(formatted("/proc/{}/cmdline", name), 16U << 20U).bytes;
  std::vector<std::string> command;
  for (std::size_t at = 0; at < words.size(); at += command.back().size() + 1) {
    command.emplace_back(words.c_str() + at);
  }
  return command;
}

Process Process::current() {
  Process process;
  std::array<char, 256> host{};
  gethostname(host.data(), host.size() - 1);
  process.host = host.data();
  process.id = getpid();
  process.command = command_of(process.id);
  const LaunchPlace place = place_in_launch();
  process.rank = place.rank;
  process.rank_count = place.rank_count;
  process.run = process.launch = process.is_one_of_many() ? place.name : unique_name();
  return process;
}

std::string Process::program() const {
  return command.empty() ? "" : command[0].substr(command[0].rfind('/') + 1);
}

std::string Process::file_stem() const { return formatted("{}-{}", file_name_part(host), id); }

double process_cpu_seconds() { return seconds(time_on(CLOCK_PROCESS_CPUTIME_ID)); }

std::set<pid_t> threads_of_process() {
  std::set<pid_t> ids;
  const std::unique_ptr<DIR, int (*)(DIR*)> tasks(opendir("/proc/self/task"), closedir);
  while (const dirent* entry = tasks ? readdir(tasks.get()) : nullptr)
    ids.insert(static_cast<pid_t>(std::strtol(entry->d_name, nullptr, 10)));
  ids.erase(0);
  return ids;
}

std::set<int> cpus_of_thread(pid_t id) {
  const cpu_set_t mask = allowed_cpus(id);
  std::set<int> cpus;
  for (int cpu = 0; cpu < CPU_SETSIZE; ++cpu) {
    if (CPU_ISSET(cpu, &mask)) cpus.insert(cpu);
  }
  return cpus;
}

std::uint64_t peak_resident_bytes() {
  rusage usage{};
  getrusage(RUSAGE_SELF, &usage);
  return static_cast<std::uint64_t>(usage.ru_maxrss) * 1024;
}

std::optional<ProcessMemory> process_memory() {
  const std::vector<std::string> pages = split(read_file("/proc/self/statm", 4096).bytes, " ");
  if (pages.size() < 6) return std::nullopt;
  const auto bytes_at = [&](std::size_t place) {
    return static_cast<std::uint64_t>(parse_number(pages[place]).value_or(0) * getpagesize());
  };
  return ProcessMemory{bytes_at(1), bytes_at(5)};
}

}  // namespace kp
