#pragma once

#include "support/timeline/timeline.hpp"

namespace kp {

/// Writes Perfetto's TracePacket and TrackEvent messages. No packet depends on an earlier one but
/// for its track, so the files of several ranks can be joined with `cat`.
std::unique_ptr<TraceWriter> make_perfetto_writer(LogFile& file, const Run& run,
                                                  std::uint32_t track);

/// The packet that starts a file.
std::string perfetto_process_packet(const Process& process);

}  // namespace kp
