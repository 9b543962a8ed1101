// The layout of a `.kp_flight` file, version 1, in the machine's byte order.
#pragma once

#include <array>
#include <cstdint>
#include <string_view>

namespace kp::flight {

inline constexpr std::string_view kSuffix = ".kp_flight";
inline constexpr std::string_view kMagic = "KPFLIGHT";
inline constexpr std::uint32_t kVersion = 1;

inline constexpr std::size_t kThreads = 64;
inline constexpr std::size_t kRingSize = 256;
inline constexpr std::size_t kOpenSlots = 32;
inline constexpr std::size_t kSpaces = 32;
inline constexpr std::size_t kBlocks = 4096;

enum class Action : std::uint8_t { begin, end, instant, allocate, free };
enum class State : std::uint32_t { running, finalized, exited, signalled };

/// `stamp` and `closing_stamp` are equal, and not 0, unless the record is empty or half written.
struct Record {
  std::uint64_t stamp;  ///< In a ring, the event's number; for an open frame, its depth from 1.
  std::int64_t time;    ///< Nanoseconds since the start.
  std::uint64_t bytes;
  Action action;
  std::uint8_t kind;   ///< A kp::Kind.
  std::uint8_t space;  ///< For allocations.
  std::uint8_t label_size;
  std::array<char, 92> label;  ///< A longer label keeps its two ends.
  std::uint64_t closing_stamp;
};

struct ThreadArea {
  std::uint64_t events;
  std::uint64_t depth;
  std::array<std::uint64_t, 14> padding;
  std::array<Record, kOpenSlots> open;
  std::array<Record, kRingSize> ring;
};

/// The outer half of the slots is for the outermost frames; deeper ones take turns in the rest.
constexpr std::size_t open_slot(std::uint64_t depth) {
  constexpr std::size_t kHalf = kOpenSlots / 2;
  return depth <= kHalf ? depth - 1 : kHalf + (depth - 1) % kHalf;
}

struct SpaceArea {
  std::array<char, 64> name;
  std::uint64_t live;
  std::uint64_t peak;
  std::array<std::uint64_t, 6> padding;
};

struct Header {
  std::array<char, 8> magic;
  std::uint32_t version;
  State state;
  std::int32_t pid;
  std::int32_t rank;
  std::int64_t started;  ///< Unix time in nanoseconds.
  std::array<char, 96> host;
};

struct File {
  Header header;
  std::array<SpaceArea, kSpaces> spaces;
  std::array<ThreadArea, kThreads> threads;
  std::array<Record, kBlocks> blocks;  ///< Live allocations; if there are more, the largest.
};

/// Follows the File. Release 5.3.0 wrote none, and does not mind one. Texts are cut to fit.
struct Appendix {
  std::array<char, 128> run;
  std::array<char, 32> launch;
  std::array<char, 256> program;
  std::array<char, 80> devices;  ///< That its kernels ran on, between blanks.
  std::int32_t rank_count;
  std::int32_t threads;  ///< That run a host kernel; 0 if unknown.
  std::int32_t signal;   ///< The latest that the tools saw, or 0.
  std::int32_t padding;
  std::int64_t signal_time;  ///< Nanoseconds since the start.
};

struct WholeFile : File {
  Appendix appendix;
};

static_assert(sizeof(WholeFile) == sizeof(File) + 520);
static_assert(sizeof(Record) == 128 && sizeof(Header) == 128 && sizeof(File) == 2'896'000);

}  // namespace kp::flight
