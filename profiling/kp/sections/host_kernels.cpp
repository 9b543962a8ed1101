#include "sections/host_kernels.hpp"

#include <algorithm>

#include "figures/ranking.hpp"
#include "render/names.hpp"
#include "sections/json_parts.hpp"
#include "sections/roofline.hpp"
#include "sections/sections.hpp"

namespace kp {
namespace {

std::vector<SpentName> largest_parts(const TimeMix& mix) {
  std::vector<SpentName> parts(kSpentNames.begin(), kSpentNames.end());
  sort_largest_first(parts, [&](const SpentName& it) { return mix.share({it.part}); });
  while (!parts.empty() && mix.share({parts.back().part}) < 0.05) parts.pop_back();
  return parts;
}

/// The libraries' functions with a tenth of the time or more, the longest first.
std::vector<std::string> longest_calls(const TimeMix& mix) {
  std::vector<std::string> names;
  for (const auto& [name, time] : mix.calls) {
    if (time >= mix.total() / 10) names.push_back(name);
  }
  sort_largest_first(names, [&](const std::string& it) { return mix.calls.at(it); });
  return names;
}

std::string kind_of_arithmetic(const TimeMix& mix) {
  const double in_calls = mix.share({Spent::mathematics});
  const double scalar = ratio(mix.in_scalar_loops, mix.total()) + in_calls;
  const double vector = ratio(mix.in_vector_loops, mix.total());
  std::vector<std::string> words{2 * (scalar + vector) < mix.share({Spent::integers}) ? "integers"
                                 : vector > scalar                                    ? "vector"
                                                                                      : "scalar"};
  constexpr double kDominates = 0.25;
  if (mix.share({Spent::division}) >= kDominates) words.emplace_back("divisions");
  if (mix.share({Spent::square_root}) >= kDominates) words.emplace_back("square roots");
  for (const std::string& name :
       in_calls >= kDominates ? longest_calls(mix) : std::vector<std::string>())
    words.push_back(name);
  return joined(words, ", ");
}

std::string verdict_text(const HostKernelFigures& kernel) {
  const std::string detail = verdict_detail(kernel);
  return formatted("{}{}{}", name_of(kernel.verdict), detail.empty() ? "" : ": ", detail);
}

std::string time_evidence(const HostKernelFigures& kernel) {
  if (!kernel.has_enough_samples) return "too few samples to divide it; a longer run gives more";
  std::vector<std::string> clauses;
  for (const SpentName& it : largest_parts(kernel.mix)) {
    std::string& clause = clauses.emplace_back(
        formatted("{:.0f}% in {}", 100 * kernel.mix.share({it.part}), it.phrase));
    const std::vector<std::string> calls = longest_calls(kernel.mix);
    if ((it.part == Spent::mathematics || it.part == Spent::libraries) && !calls.empty())
      append(clause, " ({})", joined(calls, ", "));
  }
  if (2 * kernel.mix.without_lines > kernel.mix.total())
    clauses.emplace_back("only a build with -g1 tells Kokkos's code from yours");
  return joined(clauses, "; ");
}

std::string data_evidence(const ProgramReport& report, const HostKernelFigures& kernel) {
  const Coverage bytes = report.profile.coverage_of(key::kTouchedBytes);
  if (!kernel.traffic)
    return "unknown, since " + (bytes.is_known() ? "none of its launches was probed" : bytes.why);
  const KernelTraffic& it = *kernel.traffic;
  if (it.bytes == 0) return "too little to be seen, such as Views of under two pages";
  std::string text =
      it.is_upper_bound()
          ? formatted(
                "at most {} in a launch of {}; it may use little of each page, and is sure "
                "to move only {}",
                bytes_text(it.bytes), time_text(it.time),
                text_of({ratio(it.least_bytes, it.time)}, Unit::rate))
          : formatted("{} in a launch of {}, or {}", bytes_text(it.bytes), time_text(it.time),
                      text_of(kernel.bandwidth(), Unit::rate));
  if (it.limits == nullptr)
    return text + "; " + report.profile.coverage_of(key::kMachineLimits).why;
  return formatted(
      "{}, against this machine's {} for {}", text, text_of({it.limit}, Unit::rate),
      it.limit < it.own_limit ? "the data of all kernels in its loop" : "that much data");
}

Table host_verdict_table(const std::vector<HostKernelFigures>& kernels) {
  Table table{"What limits the host kernels",
              {{"time", Unit::time, true},
               {"touches", Unit::bytes},
               {"bandwidth", Unit::rate},
               {"of limit", Unit::share}},
              "kernel",
              {},
              true};
  for (const HostKernelFigures& it : kernels) {
    table.rows.push_back(
        {{it.label->work, it.touched_bytes(), it.bandwidth(), it.bandwidth_share()},
         it.label->shown_name,
         "",
         it.label->node,
         formatted(" [{}]", verdict_text(it))});
  }
  return table;
}

std::string limits_text(const MachineLimits& it) {
  return formatted(
      "With {}, a rank here moves {} with {} of data and {} with {}. It does {} GFLOP/s one number "
      "at a time, and {} in vectors of {} bits.",
      counted(it.threads, "thread"), text_of({it.bandwidths.front().rate}, Unit::rate),
      bytes_text(static_cast<double>(it.bandwidths.front().bytes)),
      text_of({it.bandwidths.back().rate}, Unit::rate),
      bytes_text(static_cast<double>(it.bandwidths.back().bytes)),
      three_digits(it.scalar_rate / 1e9), three_digits(it.vector_rate / 1e9), it.vector_bits);
}

}  // namespace

std::string verdict_detail(const HostKernelFigures& kernel) {
  const TimeMix& mix = kernel.mix;
  const auto largest = [&](std::initializer_list<std::pair<Spent, const char*>> choices) {
    return std::max(choices,
                    [&](const auto& a, const auto& b) {
                      return mix.share({a.first}) < mix.share({b.first});
                    })
        .second;
  };
  switch (kernel.verdict) {
    case HostVerdict::arithmetic:
      return kind_of_arithmetic(mix);
    case HostVerdict::atomics:
      return largest({{Spent::atomics, ""},
                      {Spent::reference_counts, "reference counts"},
                      {Spent::container_atomics, "a container's"}});
    case HostVerdict::overhead:
      if (mix.share({Spent::openmp}) > 2 * kernel.kokkos_share()) return "OpenMP";
      return largest({{Spent::tiles, "tiles"},
                      {Spent::teams, "teams"},
                      {Spent::launch, "launch"},
                      {Spent::team_barriers, "barriers"}});
    case HostVerdict::latency:
      return largest({{Spent::scattered_wait, "scattered"}, {Spent::chained_wait, "chained"}});
    case HostVerdict::unknown:
      return !kernel.has_enough_samples         ? "too few samples"
             : mix.share({Spent::system}) > 0.3 ? "in the system"
                                                : "";
    default:
      return {};
  }
}

const std::vector<HostKernelFigures>& counted_kernels(const ProgramReport& report) {
  static const std::vector<HostKernelFigures> none;
  return report.profile.host.was_counted ? report.host_kernels : none;
}

PathFacts verdict_facts(const ProgramReport& report, const HostKernelFigures& kernel) {
  PathFacts facts;
  if (report.profile.host.was_counted) facts.emplace_back("verdict", verdict_text(kernel));
  facts.emplace_back("its time", time_evidence(kernel));
  facts.emplace_back("its data", data_evidence(report, kernel));
  if (const Amount rate = kernel.instructions_per_cycle(); rate.is_known()) {
    facts.emplace_back(
        "counters", formatted("{} instructions a cycle, and {} of cache misses",
                              three_digits(rate.value), bytes_text(kernel.traffic->missed_bytes)));
  }
  return facts;
}

Table touched_view_table(const std::vector<HostKernelFigures>& kernels, bool names_kernels) {
  Table table{"The Views that a launch touches",
              {{"touched", Unit::bytes}, {"of", Unit::bytes}},
              names_kernels ? "View, in kernel" : "View",
              {},
              true,
              true};
  for (const HostKernelFigures& kernel : kernels) {
    for (const ViewTouch& it : kernel.traffic ? kernel.traffic->views : std::vector<ViewTouch>()) {
      table.rows.push_back(
          {{{it.bytes, basis_of(false, it.is_upper_bound)}, it.label ? Amount{it.size} : kNoFigure},
           it.label ? label_text(*it.label) : "(in no View)",
           "",
           kernel.label->node,
           names_kernels ? ", in " + shortened(kernel.label->shown_name, 32) : ""});
    }
  }
  return table;
}

void show_host_kernels(Document& out, const Analysis& report) {
  const std::vector<HostKernelFigures>& kernels = counted_kernels(report);
  if (kernels.empty()) return;
  std::vector<RooflinePoint> points;
  points.reserve(kernels.size());
  for (const HostKernelFigures& it : kernels)
    points.push_back({it.label, name_of(it.verdict), it.bandwidth_share(), it.arithmetic_share()});
  show_roofline(out, points);
  out.add(host_verdict_table(kernels), 5);
  for (const char* needed : {key::kTouchedBytes, key::kInstructions, key::kMachineLimits}) {
    if (report.profile.knows(needed)) continue;
    out.add(Text::aside,
            formatted("Verdicts lack evidence, since {}.", report.profile.coverage_of(needed).why),
            2);
    break;
  }
  if (out.is_page()) out.add(touched_view_table(kernels, true));
  if (!out.is_page())
    out.add(Text::aside, "`kp report --kernel NAME` shows one's evidence, Views and source.", 2);
  for (const MachineLimits& it : report.profile.host.limits) {
    if (!out.is_summary()) out.add(Text::aside, limits_text(it), 2);
  }
}

void write_host_kernels(JsonWriter& json, const Analysis& report) {
  json.key("host_kernels").objects(counted_kernels(report), [&](const HostKernelFigures& it) {
    json.field("name", it.label->name).field("kind", name_of(it.label->kind));
    json.field("node", it.label->node).field("time", it.label->time.value);
    json.field("verdict", name_of(it.verdict)).field("detail", verdict_detail(it));
    json.field("evidence",
               formatted("{}. Data: {}.", time_evidence(it), data_evidence(report, it)));
    write_amount(json, "touched_bytes", it.touched_bytes());
    json.field("upper_bound", it.traffic && it.traffic->is_upper_bound());
    write_amount(json, "bandwidth", it.bandwidth());
    write_amount(json, "bandwidth_share", it.bandwidth_share());
    write_amount(json, "arithmetic_share", it.arithmetic_share());
    write_amount(json, "instructions_per_cycle", it.instructions_per_cycle());
    json.key("time_shares").object([&] {
      for (const SpentName& name : kSpentNames)
        write_amount(json, name.key, known_if(it.has_enough_samples, it.mix.share({name.part})));
    });
    json.key("views").objects(
        it.traffic ? it.traffic->views : std::vector<ViewTouch>(), [&](const ViewTouch& view) {
          view.label ? json.field("label", *view.label) : json.key("label").null();
          json.field("touched_bytes", view.bytes).field("size", view.size);
          json.field("upper_bound", view.is_upper_bound);
        });
  });
  json.key("machine_limits").objects(report.profile.host.limits, [&](const MachineLimits& it) {
    json.field("threads", it.threads).field("scalar_rate", it.scalar_rate);
    json.field("vector_rate", it.vector_rate).field("vector_bits", it.vector_bits);
    json.key("bandwidths").objects(it.bandwidths, [&](const MachineLimits::Bandwidth& step) {
      json.field("bytes", step.bytes).field("rate", step.rate);
    });
  });
}

}  // namespace kp
