#include "formats/position/position.hpp"
#include "formats/json/writer.hpp"

namespace kp {

std::string to_json(const Position& position) {
  JsonWriter json;
  json.object([&] {
    json.field("format", "kokkos-tools-position").field("version", 1);
    json.field("id", position.identity.run).field("launch", position.identity.launch);
    json.field("program", position.identity.program).key("command").array(position.command);
    json.field("host", position.host).field("pid", position.pid);
    json.field("rank", position.rank).field("rank_count", position.rank_count);
    json.field("started", position.started).field("written", position.written);
    json.field("interval", position.interval).field("stalled_for", position.stalled_for);
    if (position.signal != 0) json.field("signal", position.signal);
    if (position.peer) json.field("peer", *position.peer);
    if (const std::optional<Position::Pace>& pace = position.pace) {
      json.key("pace").object([&] {
        json.field("name", pace->name).field("at_first", pace->at_first).field("now", pace->now);
      });
    }
    json.key("frames").objects(position.frames, [&](const Position::OpenFrame& frame) {
      json.field("kind", name_of(frame.kind)).field("name", frame.name);
    });
  });
  return json.take();
}

}  // namespace kp
