#include "formats/profile/code_json.hpp"

namespace kp {
namespace {

using checked_json::Field;

void write_address(JsonWriter& json, const Address& address) {
  json.field("binary", address.binary).field("offset", address.offset);
  if (!address.symbol) return;
  const Symbol& symbol = *address.symbol;
  json.field("function", symbol.function)
      .field("owner", kOwnerNames.at(static_cast<std::size_t>(symbol.owner)));
  if (symbol.lines.empty()) return;
  json.key("lines").array(symbol.lines, [&](const SourceLine& it) {
    json.object(
        [&] { json.field("function", it.function).field("file", it.file).field("line", it.line); });
  });
}

void write_samples(JsonWriter& json, const CodeProfile& profile) {
  json.field("sample_period", profile.sample_period);
  json.key("samples").objects(profile.samples, [&](const auto& sample) {
    const Spot& spot = sample.first;
    json.field("node", spot.node).field("stack", spot.stack).field("time", sample.second);
    json.field("activity", kActivityNames.at(static_cast<std::size_t>(spot.activity)));
    json.field("launcher", spot.is_on_launcher);
  });
  json.key("threads").objects(profile.work_by_thread, [&](const auto& kernel) {
    json.field("node", kernel.first).key("work").array(kernel.second);
  });
}

/// An edited file may list a thing twice, so its indices are not yet ours.
std::uint32_t listed_in(const std::vector<std::uint32_t>& ids, const Field& index) {
  index.expect(index.count() < ids.size(), "the index of something listed");
  return ids[index.count()];
}

Symbol read_symbol(const Field& json) {
  Symbol symbol{json["function"].text(), json["owner"].one_of<Owner>(kOwnerNames)};
  if (const auto lines = json.find("lines")) {
    for (const Field& it : lines->items())
      symbol.lines.push_back({it["function"].text(), it["file"].text(), it["line"].small_count()});
  }
  return symbol;
}

std::vector<StackId> read_stacks(const Field& json, Code& code) {
  constexpr std::size_t kDeepestStack = 256;
  std::vector<std::uint32_t> binaries;
  for (const Field& it : json["binaries"].items())
    binaries.push_back(code.add(Binary{it["path"].text(), it["identity"].text()}));
  std::vector<AddressId> addresses;
  for (const Field& it : json["addresses"].items()) {
    addresses.push_back(code.add(listed_in(binaries, it["binary"]), it["offset"].count()));
    if (it.find("owner")) code.explain(addresses.back(), read_symbol(it));
  }
  std::vector<StackId> stacks;
  for (const Field& it : json["stacks"].items()) {
    Stack stack;
    for (const Field& address : it.items()) stack.push_back(listed_in(addresses, address));
    it.expect(stack.size() <= kDeepestStack, "within the limit of 256 frames");
    stacks.push_back(code.add(stack));
  }
  return stacks;
}

}  // namespace

void write_code(JsonWriter& json, const CodeProfile& profile) {
  const Code& code = profile.code;
  json.key("binaries").objects(code.binaries(), [&](const Binary& it) {
    json.field("path", it.path).field("identity", it.identity);
  });
  json.key("addresses").objects(code.addresses(), [&](const Address& it) {
    write_address(json, it);
  });
  json.key("stacks").array(code.stacks(), [&](const Stack& it) { json.array(it); });
  json.key("sites").objects(profile.sites, [&](const CallSite& it) {
    json.field("node", it.node).field("stack", it.stack);
    if (it.allocation) json.field("allocation", *it.allocation);
  });
  if (profile.sample_period > 0) write_samples(json, profile);
}

CodeProfile read_code(const Field& json, const std::function<NodeId(const Field&)>& node_id,
                      std::vector<StackId>& stacks) {
  CodeProfile profile;
  stacks = read_stacks(json, profile.code);
  for (const Field& it : json["sites"].items()) {
    CallSite site{node_id(it["node"]), std::nullopt, listed_in(stacks, it["stack"])};
    if (const auto label = it.find("allocation")) site.allocation = label->text();
    profile.sites.insert(std::move(site));
  }
  const auto period = json.find("sample_period");
  if (!period) return profile;
  profile.sample_period = period->number();
  for (const Field& it : json["samples"].items()) {
    const Spot spot{node_id(it["node"]), listed_in(stacks, it["stack"]),
                    it["activity"].one_of<Activity>(kActivityNames), it["launcher"].flag()};
    profile.samples[spot] += it["time"].number();
  }
  for (const Field& it : json["threads"].items()) {
    std::vector<double> work;
    for (const Field& time : it["work"].items()) work.push_back(time.number());
    it["work"].expect(!work.empty(), "filled");
    profile.add_work(node_id(it["node"]), work);
  }
  return profile;
}

}  // namespace kp
