#include "runtime/base/clock.hpp"
#include "runtime/base/text.hpp"
#include "timer_data.hpp"

namespace kp {
namespace {

std::string entries_of(const TimerData& data, KindSet kinds) {
  constexpr std::array<std::string_view, 5> types{"PARALLEL_FOR", "PARALLEL_REDUCE",
                                                  "PARALLEL_SCAN", "SINGLE", "REGION"};
  std::string out;
  for (const TimerEntry* entry : data.of_kinds(kinds)) {
    std::string extras = entry->estimated ? ",\n      \"estimated\": true" : "";
    if (entry->device_time > 0)
      append(extras, ",\n      \"device-time\": {:g}", entry->device_time);
    append(out, R"({}
    {{
      "{}-name": {},
      "call-count": {},
      "total-time": {:g},
      "time-per-call": {:g},
      "kernel-type": "{}"{}
    }})",
           out.empty() ? "" : ",", is_kernel(entry->kind) ? "kernel" : "region",
           json_string(entry->label), entry->calls, entry->time,
           ratio(entry->time, static_cast<double>(entry->calls)), types.at(index_of(entry->kind)),
           extras);
  }
  return out;
}

}  // namespace

std::string to_json(const TimerData& data, std::string_view caveats) {
  return formatted(R"({{
  "total-app-time" : {:g},
  "total-kernel-time" : {:g},
  "total-non-kernel-time" : {:g},
  "percent-in-kernels" : {:g},
  "unique-kernel-calls" : {},
  "region-data" : [{}
  ],
  "kernel-data" : [{}
  ]{}
}}
)",
                   data.run_time, data.kernel_time, std::max(data.run_time - data.kernel_time, 0.0),
                   100 * ratio(data.kernel_time, data.run_time), data.of_kinds(kKernels).size(),
                   entries_of(data, kRegions), entries_of(data, kKernels),
                   caveats.empty() ? "" : ",\n  \"caveats\" : " + json_string(trimmed(caveats)));
}

}  // namespace kp
