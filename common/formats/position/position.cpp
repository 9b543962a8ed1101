#include "formats/position/position.hpp"
#include "formats/json/field.hpp"

namespace kp {

Position position_from_json(std::string_view text) {
  using namespace checked_json;
  const Json document =
      versioned_document(text, "kokkos-tools-position", "a position that the watch tool wrote");
  const Field json(document, "the position");

  Position position;
  position.identity = {json["id"].text(), json["launch"].text(), json["program"].text()};
  position.command = json["command"].texts();
  position.host = json["host"].text();
  position.pid = json["pid"].small_count();
  position.rank = json["rank"].small_count();
  position.rank_count = json["rank_count"].small_count();
  position.started = json["started"].number();
  position.written = json["written"].number();
  position.interval = json["interval"].number();
  position.stalled_for = json["stalled_for"].number();
  if (const auto signal = json.find("signal")) position.signal = signal->small_count();
  if (const auto peer = json.find("peer")) position.peer = peer->small_count();
  if (const auto pace = json.find("pace"))
    position.pace = {(*pace)["name"].text(), (*pace)["at_first"].number(), (*pace)["now"].number()};
  for (const Field& frame : json["frames"].items()) {
    const std::optional<Kind> kind = kind_named(frame["kind"].text());
    frame["kind"].expect(kind.has_value(), "a known kind");
    position.frames.push_back({*kind, frame["name"].text()});
  }
  return position;
}

}  // namespace kp
