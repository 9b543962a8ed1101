#include "formats/check/result.hpp"
#include "formats/json/writer.hpp"

namespace kp::check {

std::string to_json(const Result& result) {
  JsonWriter json;
  json.object([&] {
    json.field("format", "kokkos-tools-check").field("version", 1);
    json.field("id", result.identity.run).field("launch", result.identity.launch);
    json.field("program", result.identity.program);
    json.field("rank", result.rank).field("rank_count", result.rank_count);
    json.field("started", result.started).field("ended", result.has_ended);
    json.field("launches", result.launches).field("checked_launches", result.checked_launches);
    json.field("compared_launches", result.compared_launches);
    json.field("checked_views", result.checked_views).key("skipped").map(result.skipped);
    json.key("notes").array(result.notes).key("problems").array(result.problems);
    json.key("faults").objects(result.faults, [&](const Fault& fault) {
      json.field("check", fault.check).field("culprit", fault.culprit).field("view", fault.view);
      if (fault.index) json.field("index", *fault.index);
      json.field("launch", fault.launch).field("time", fault.time);
      if (fault.suspects)
        json.field("from", fault.suspects->first).field("to", fault.suspects->last);
      json.field("text", fault.text).key("details").array(fault.details);
    });
  });
  return json.take();
}

}  // namespace kp::check
