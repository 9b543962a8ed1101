#include "runtime/io/process.hpp"

#include <sys/resource.h>
#include <unistd.h>

#include <array>

#include "runtime/base/clock.hpp"
#include "runtime/base/file.hpp"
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

std::optional<double> seconds_without_a_core() {
  const std::vector<std::string> counts = split(read_file("/proc/self/schedstat", 4096).bytes, " ");
  const std::optional<double> waited = counts.size() > 1 ? parse_number(counts[1]) : std::nullopt;
  return waited ? std::optional(*waited / 1e9) : std::nullopt;
}

std::uint64_t peak_resident_bytes() {
  rusage usage{};
  getrusage(RUSAGE_SELF, &usage);
  return static_cast<std::uint64_t>(usage.ru_maxrss) * 1024;
}

std::optional<std::uint64_t> resident_bytes() {
  const std::vector<std::string> pages = split(read_file("/proc/self/statm", 4096).bytes, " ");
  const std::optional<double> resident = pages.size() > 1 ? parse_number(pages[1]) : std::nullopt;
  if (!resident) return std::nullopt;
  return static_cast<std::uint64_t>(*resident) * static_cast<std::uint64_t>(getpagesize());
}

}  // namespace kp
