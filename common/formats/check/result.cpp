#include "formats/check/result.hpp"
#include "formats/json/field.hpp"

namespace kp::check {

Result result_from_json(std::string_view text) {
  using namespace checked_json;
  const Json document = versioned_document(text, "kokkos-tools-check", "a result of kp check");
  const Field json(document, "the result");
  Result result;
  result.identity = {json["id"].text(), json["launch"].text(), json["program"].text()};
  result.rank = json["rank"].small_count();
  result.rank_count = json["rank_count"].small_count();
  result.started = json["started"].number();
  result.has_ended = json["ended"].flag();
  result.launches = json["launches"].count();
  result.checked_launches = json["checked_launches"].count();
  result.compared_launches = json["compared_launches"].count();
  result.checked_views = json["checked_views"].count();
  json["skipped"].for_each_entry(
      [&](const std::string& why, const Field& count) { result.skipped[why] = count.count(); });
  result.notes = json["notes"].texts();
  result.problems = json["problems"].texts();
  for (const Field& stored : json["faults"].items()) {
    Fault& fault = result.faults.emplace_back();
    fault.check = stored["check"].text();
    fault.culprit = stored["culprit"].text();
    fault.view = stored["view"].text();
    if (const auto index = stored.find("index")) fault.index = index->count();
    fault.launch = stored["launch"].count();
    fault.time = stored["time"].number();
    if (const auto from = stored.find("from"))
      fault.suspects = {from->count(), stored["to"].count()};
    fault.text = stored["text"].text();
    fault.details = stored["details"].texts();
  }
  return result;
}

}  // namespace kp::check
