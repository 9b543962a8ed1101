#include "support/perfetto_trace.hpp"

namespace kp::test {

Json perfetto_packets(const std::string& path) {
  const Outcome decoded =
      Job().run({"sh", "-c", R"(protoc -I "$1" --decode=Trace "$1/trace.proto" < "$2")", "sh",
                 source_file("tests/timelines"), path});
  if (decoded.status != 0) throw std::runtime_error("protoc: " + decoded.err);

  // protoc prints `name {`, `name: value` or `}` on each line. Annotations are keyed `@name`.
  Json packets = Json::array();
  std::vector<std::pair<std::string, Json>> open;
  for (const std::string& line : split(decoded.out, "\n")) {
    const std::string name = line.substr(0, line.find_first_of(": "));
    if (line == name + " {") {
      open.emplace_back(name, Json::object());
    } else if (line != "}") {
      const std::string value = line.substr(name.size() + 2);
      const Json parsed = Json::parse(value, nullptr, false);
      open.back().second[name] = parsed.is_discarded() ? Json(value) : parsed;
    } else {
      auto [field, message] = std::move(open.back());
      open.pop_back();
      if (field == "debug_annotations") field = "@" + message["name"].get<std::string>();
      (open.empty() ? packets.emplace_back() : open.back().second[field]) = std::move(message);
    }
  }
  return packets;
}

std::optional<std::vector<Json>> ask_perfetto(const std::string& trace,
                                              const std::vector<std::string>& queries) {
  if (std::getenv("KP_PERFETTO_UI") == nullptr) return std::nullopt;
  std::vector<std::string> command{"node", source_file("tests/timelines/trace_processor.mjs"),
                                   trace};
  command.insert(command.end(), queries.begin(), queries.end());
  const Outcome run = Job().run(command);
  if (run.status != 0) throw std::runtime_error("the trace processor failed: " + run.err);
  std::vector<Json> answers;
  for (const std::string& line : lines(run.out)) answers.push_back(Json::parse(line));
  return answers;
}

}  // namespace kp::test
