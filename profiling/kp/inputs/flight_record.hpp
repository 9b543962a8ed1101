// What a `.kp_flight` file says, once its half-written parts are dropped.
#pragma once

#include <iosfwd>
#include <string>
#include <string_view>
#include <vector>

#include "formats/flight/flight_file.hpp"
#include "formats/profile/profile.hpp"

namespace kp {

struct FlightRecord {
  struct Event {
    std::size_t thread;
    std::uint64_t stamp;
    double time;
    flight::Action action;
    Kind kind;
    std::string label;
    std::uint64_t bytes;
  };
  struct ThreadState {
    std::size_t index;
    std::uint64_t depth;
    std::vector<Event> open;  ///< Outermost first; of a deep stack, some are missing.
  };
  struct Space {
    std::string name;
    std::uint64_t live;
    std::uint64_t peak;
    std::vector<ViewGroup> views;  ///< Largest first.
  };

  Identity identity;
  std::string host;
  int pid = 0;
  int rank = 0;
  int rank_count = 0;  ///< This and `host_threads` are 0 if the file does not say.
  int host_threads = 0;
  std::string devices;
  double started = 0;  ///< Unix time.
  int signal = 0;      ///< The latest that the tools saw.
  bool outlived_signal = false;
  flight::State state = flight::State::running;
  std::vector<ThreadState> threads;
  std::vector<Event> events;  ///< Of all threads, oldest first.
  std::vector<Space> spaces;
};

// Both throw std::runtime_error with the cause.
FlightRecord read_flight_record(std::string_view bytes);
/// Only whose record it is, and how that process ended.
FlightRecord read_flight_heading(std::istream& in);

}  // namespace kp
