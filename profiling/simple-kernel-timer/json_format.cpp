#include "runtime/base/text.hpp"
#include "timer_data.hpp"

namespace kp {
namespace {

std::string_view type_of(const TimerEntry& entry) {
  constexpr std::array<std::string_view, 5> types{"PARALLEL_FOR", "PARALLEL_REDUCE",
                                                  "PARALLEL_SCAN", "SINGLE", "REGION"};
  return types.at(index_of(entry.kind));
}

std::string entries_of(const TimerData& data, KindSet kinds) {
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
           json_string(entry->label), entry->calls, entry->time, entry->time_per_call(),
           type_of(*entry), extras);
  }
  return out;
}

std::string retired_entries_of(const TimerData& data, KindSet kinds) {
  std::string out;
  for (const TimerEntry& entry : data.entries) {
    if (!contains(kinds, entry.kind)) continue;
    append(out, R"({}
      {{
        "kernel-name": {},
        "call-count": {},
        "total-time": {:g},
        "time-per-call": {:g},
        "kernel-type": "{}"
      }})",
           out.empty() ? "" : ",", json_string(entry.label), entry.calls, entry.time,
           entry.time_per_call(), replace_all(type_of(entry), "_", "-"));
  }
  return out;
}

/// The same figures in the schema that scripts from before Kokkos Tools 5.2 read.
std::string retired_schema(const TimerData& data) {
  return formatted(R"({{
    "total-app-time" : {:g},
    "total-kernel-times" : {:g},
    "total-non-kernel-times" : {:g},
    "percent-in-kernels" : {:g},
    "unique-kernel-calls" : {},
    "region-perf-info" : [{}
    ],
    "kernel-perf-info" : [{}
    ]
  }})",
                   data.run_time, data.kernel_time, data.time_outside_kernels(),
                   data.percent_in_kernels(), data.entries.size(),
                   retired_entries_of(data, kRegions), retired_entries_of(data, kKernels));
}

}  // namespace

std::string to_json(const TimerData& data, std::string_view other_caveats) {
  const std::string caveats =
      formatted("{}{}", other_caveats, data.kernels_overlap ? kOverlapNotice : "");
  return formatted(R"({{
  "total-app-time" : {:g},
  "total-kernel-time" : {:g},
  "total-non-kernel-time" : {:g},
  "percent-in-kernels" : {:g},
  "unique-kernel-calls" : {},
  "region-data" : [{}
  ],
  "kernel-data" : [{}
  ],
  "kokkos-kernel-data" : {}{}
}}
)",
                   data.run_time, data.kernel_time, data.time_outside_kernels(),
                   data.percent_in_kernels(), data.of_kinds(kKernels).size(),
                   entries_of(data, kRegions), entries_of(data, kKernels), retired_schema(data),
                   caveats.empty() ? "" : ",\n  \"caveats\" : " + json_string(trimmed(caveats)));
}

}  // namespace kp
