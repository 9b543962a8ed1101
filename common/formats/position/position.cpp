#include "formats/position/position.hpp"

#include "formats/json/archive.hpp"

namespace kp {
namespace {

constexpr json::Format kPositionFormat{"kokkos-tools-position", 1,
                                       "a position that the watch tool wrote"};

template <class Archive>
void describe(Archive& io, typename Archive::template Ref<Position> it) {
  describe_identity(io, it.identity);
  io.field("command", it.command).field("host", it.host).field("pid", it.pid);
  io.field("rank", it.rank).field("rank_count", it.rank_count);
  io.field("started", it.started).field("written", it.written);
  io.field("interval", it.interval).field("stalled_for", it.stalled_for);
  io.optional("signal", it.signal).optional("peer", it.peer);
  if (io.has("pace", it.pace)) {
    io.object("pace", [&, &pace = *it.pace] {
      io.field("name", pace.name).field("at_first", pace.at_first).field("now", pace.now);
    });
  }
  io.objects("frames", it.frames, [&](auto& frame) {
    io.word("kind", frame.kind, kKindNames).field("name", frame.name);
  });
}

}  // namespace

std::string to_json(const Position& position) {
  return json::Out::text_of(kPositionFormat, [&](json::Out& out) { describe(out, position); });
}

Position position_from_json(std::string_view text) {
  const json::Document document(std::string(text), kPositionFormat);
  json::In in(document.root());
  Position position;
  describe(in, position);
  return position;
}

}  // namespace kp
