#include "runtime/head/session.hpp"

#include <unistd.h>

#include "runtime/base/scope.hpp"
#include "runtime/head/checkpoint_schedule.hpp"
#include "runtime/head/interruption.hpp"
#include "runtime/head/table_watch.hpp"
#include "runtime/head/watcher.hpp"
#include "runtime/io/background_thread.hpp"
#include "runtime/kokkos/names.hpp"

namespace kp {
namespace {

constexpr std::string_view kUnsetOption = "kokkos_tools_impl_unset_option";

// The flag form puts the program's name first; KOKKOS_TOOLS_ARGS does not.
bool is_program_name(const std::string& word, const Process& process) {
  if (word == kUnsetOption || (!process.command.empty() && word == process.command[0])) return true;
  const char* variable = std::getenv("KOKKOS_TOOLS_ARGS");
  return !starts_with(word, "--") && !parse_number(word) &&
         (variable == nullptr || !starts_with(trimmed(variable), word));
}

bool shows_asynchronous_back_end(const std::string& key, const std::string& value) {
  if (key == "Default Device") {  // Plain, or mangled such as N6Kokkos6SerialE.
    return contains(value, "OpenMPTarget") ||
           !(contains(value, "Serial") || contains(value, "OpenMP") || contains(value, "Threads"));
  }
  for (const char* name : {"CUDA", "HIP", "SYCL", "HPX", "OPENMPTARGET", "OPENACC"}) {
    if (key == std::string("KOKKOS_ENABLE_") + name) return value == "yes";
  }
  return false;
}

}  // namespace

Session::Session(int sequence, std::uint64_t interface_version, std::optional<Selection> selection)
    : run(*this, [this](Thread& thread) { end_thread(thread); }),
      sequence_(sequence),
      selection_(std::move(selection)) {
  run.facts.interface_version = interface_version;
  count_traffic_in(run.own_traffic);
}

void Session::end_thread(Thread& thread) {
  if (getpid() != run.process.id) return;
  if (&thread == first_thread_ && !has_outlived_first_thread_.exchange(true)) {
    try {
      exit_after_the_programs_last_thread(run.warnings);
    } catch (const std::exception& error) {
      run.warnings.warn("thread failed", "a thread of the tools failed ({}).", error.what());
    }
  }
  if (!is_running() || thread.stack.empty()) return;
  const Visit visit(run.threads);
  if (visit.thread() != nullptr) frames.abandon_all(thread, "when its thread ended");
}

void Session::take_arguments(std::vector<std::string> words) {
  const std::lock_guard lock(life_cycle_);
  if (state_ == State::waiting) raw_arguments_ = std::move(words);
}

void Session::load(const TakeTool& take) {
  std::vector<std::string> words = raw_arguments_;
  if (!words.empty() && is_program_name(words[0], run.process)) words.erase(words.begin());
  if (selection_) {
    const std::vector<std::string> options = split(selection_->options, " \t");
    words.insert(words.begin(), options.begin(), options.end());
  }
  run.settings.set_arguments(std::move(words));
  if (std::string name = run.settings.text(kRunId); !name.empty())
    run.process.run = std::move(name);
  run.journal.open(run.process);
  run.output.configure(run.settings, run.process);
  run.facts.tags = parse_tag_list(run.settings.text(kTags)).value_or(Tags());
  run.facts.most_paths = static_cast<std::size_t>(run.settings.number(kMaxPaths).value_or(1));
  if (const double percent = run.settings.number(kOverhead).value_or(100); percent < 100)
    run.facts.budget = percent / 100;
  run.threads.use_cycle_counter =
      run.settings.flag(kCycleCounter) && ThreadClock::cycle_counter_is_reliable();
  load_tools(run, sequence_, selection_, take);
}

void Session::add_tool(const ListedTool& listed, SettingList& known_settings) {
  const auto add = [&](const ToolDefinition& it) {
    run.chain.add({std::string(it.spec.name), it.create(listed.context(run)), it.handles_begin,
                   it.handles_end});
  };
  if (run.chain.is_cut_short()) return;
  if (listed.definition == nullptr) {
    auto tool = std::make_unique<ForeignTool>(listed.context(run), listed.callbacks, listed.tuning);
    if (!raw_arguments_.empty()) tool->pass_arguments(raw_arguments_);
    arguments_taken_elsewhere_ = arguments_taken_elsewhere_ || tool->takes_arguments();
    if (listed.tuning.request_values != nullptr) tuner_ = tool.get();
    run.chain.add({listed.name, std::move(tool), true, true});
  } else if (run.chain.has(listed.name)) {
    return run.warnings.warn("twice " + listed.name, "{} is listed twice; it runs once.",
                             listed.name);
  } else {
    const ToolSpec& spec = listed.definition->spec;
    const SettingList settings = spec.all_settings();
    known_settings.insert(known_settings.end(), settings.begin(), settings.end());
    if (spec.companion != nullptr) {
      const ToolDefinition& companion = spec.companion();
      if (!run.chain.has(companion.spec.name) && companion.spec.is_asked_for(run.settings))
        add(companion);
    }
    add(*listed.definition);
  }
  run.facts.tool_names.push_back(listed.name);
}

void Session::make_tools() {
  SettingList known_settings = common_settings();
  load([&](const ListedTool& listed) {
    const std::size_t earlier_offers = run.services.count();
    try {
      add_tool(listed, known_settings);
    } catch (...) {
      run.services.withdraw_since(earlier_offers);
      run.warnings.warn("start " + listed.name, "{} could not start ({}); the others run.",
                        printable(listed.name), describe_exception());
    }
  });
  const std::optional<std::string> stray = run.settings.stray_argument(known_settings);
  if (stray && !arguments_taken_elsewhere_) {
    run.warnings.warn("stray argument",
                      "no tool takes the argument {}; ignoring it. See --kokkos-tools-help.",
                      in_quotes(*stray));
  }
  run.chain.add_closing_parts(run);
  const std::optional<double> forced = run.settings.number(kGlobalFences);
  run.chain.seal(forced ? std::optional(*forced != 0) : std::nullopt,
                 run.services.find<DeviceSource>() != nullptr);
  run.facts.metering = run.chain.metering();
  run.facts.fence_reach = run.chain.ungated_reach();
  const Listeners& filters = run.chain.path_gates();
  run.facts.unfiltered_reach =
      filters.empty() ? run.chain.size() : static_cast<Reach>(filters.front().position + 1);
  if (run.facts.budget > 0) {
    run.facts.tool_against_samples = run.chain.tool_against_samples();
    if (run.facts.tool_against_samples.empty()) frames.studied_from = CallSample::kStudiedFrom;
  }
  frames.site_watcher = run.services.find<SiteWatcher>();
}

bool Session::start() {
  if (state_ == State::running) return true;
  const std::lock_guard lock(life_cycle_);
  if (state_ != State::waiting) return state_ == State::running;
  state_ = State::starting;
  const Nanoseconds began = now();
  const FloatingPointHeld held;
  {
    // Threads that tools start must wait until the chain is whole.
    const Threads::Pause pause(run.threads);
    make_tools();
    start_watching(run, [this](Occasion occasion) { report(occasion); });
    run.facts.start_up_time = now() - began;
  }
  first_thread_ = Visit(run.threads).thread();
  run.facts.is_under_way = true;
  state_ = State::running;
  start_checkpoints();
  return true;
}

// Kokkos finalizes and exits right after this, so no tool of ours is made and none reports.
void Session::print_help(const std::string& program) {
  const std::lock_guard lock(life_cycle_);
  if (state_ != State::waiting) return;
  state_ = State::over;
  load([&](const ListedTool& listed) {
    if (listed.definition != nullptr) {
      const ToolSpec& spec = listed.definition->spec;
      run.output.print(help_for(formatted("{}: {}", spec.name, spec.summary), spec.all_settings()));
    } else {
      ForeignTool tool(listed.context(run), listed.callbacks);
      tool.print_help(program);
      tool.finalize();
    }
  });
  run.output.print(help_for("For every tool (flags go in --kokkos-tools-args):", common_settings()),
                   true);
  run.journal.note(JournalEntry::Event::ended);
}

void Session::declare_metadata(const std::string& key, const std::string& value) {
  if (shows_asynchronous_back_end(key, value)) run.has_asynchronous_back_end = true;
  if (key == "Kokkos Version") {
    run.facts.has_mangled_names = mangles_type_names(value);
    frames.has_narrow_device_ids = value == "3.6.0";
    run.journal.note(JournalEntry::Event::kokkos_release, release_number(value));
  }
  const std::lock_guard lock(run.rare_events);
  run.facts.metadata[key] = value;
  run.chain.tell_all([&](Tool& tool) { tool.metadata(key, value); });
}

void Session::report_started(Occasion occasion) {
  Thread* caller = run.threads.caller();
  if (caller != nullptr && caller->is_inside() && running_foreign_tool() == nullptr) {
    return run.warnings.warn("no report",
                             "the program ended from a signal handler in the middle of an event, "
                             "so no report can be written. KOKKOS_TOOLS_SIGNALS=1 prevents this.");
  }
  const std::lock_guard lock(life_cycle_);
  if (state_ != State::running) return;
  const FloatingPointHeld held;
  std::optional<ValueFor<bool>> reporting;
  if (caller != nullptr) reporting.emplace(caller->reporting, true);
  watch_table_before(occasion);
  const Nanoseconds began = now();
  run.chain.tell_all([&](Tool& tool) { tool.prepare_report(occasion); });
  if (occasion == Occasion::finalize || occasion == Occasion::exit)
    run.facts.shut_down_time = now() - began;

  if (occasion == Occasion::checkpoint || occasion == Occasion::abrupt) return checkpoint(occasion);

  Report moment{occasion, 0};
  if (moment.is_last()) dismiss_listeners();
  Threads::Pause pause(run.threads);
  if (moment.is_last()) {
    pause.close();
    state_ = State::over;
  }
  if (!pause) return warn_of_stuck_thread();
  if (moment.is_last()) {
    const bool expected_balance = occasion == Occasion::finalize;
    run.threads.for_each([&](Thread& thread) {
      frames.abandon_all(thread, expected_balance ? "at Kokkos::finalize" : "");
    });
    sections.abandon_all(expected_balance);
  }
  if (occasion == Occasion::exit && run.facts.fate.cause == Cause::exit) {
    run.warnings.warn("exit",
                      "the program ended without Kokkos::finalize, or called it under pause_tools; "
                      "reporting anyway.");
  }
  moment.time = now();
  run.output.avoid_cout(occasion != Occasion::finalize);
  run.chain.tell_all([&](Tool& tool) { tool.report(moment); });
  run.facts.is_under_way = !moment.is_last();
  run.output.avoid_cout(moment.is_last());
  if (moment.is_last()) run.journal.note(JournalEntry::Event::ended);
}

void Session::start_checkpoints() {
  const std::optional<double> interval = run.settings.number(kCheckpoint);
  if (!interval && !run.settings.flag(kAutoCheckpoint)) return;
  const int rank = run.process.rank.value_or(0);
  // However early the run is killed, the folder then shows that it was the latest.
  if (!interval && rank == 0) report_started(Occasion::checkpoint);
  background_thread(run.warnings, [this, interval, rank] {
    const auto age = [start = real_time()] { return seconds(real_time() - start); };
    for (double due = interval ? *interval : first_checkpoint(rank); !run.threads.is_closed();) {
      std::this_thread::sleep_for(std::chrono::duration<double>(due - age()));
      const double began = age();
      report(Occasion::checkpoint);
      due = interval ? age() + *interval : next_checkpoint(began, age() - began);
    }
  }).detach();
}

void Session::checkpoint(Occasion occasion) {
  const bool was_copied = while_paused([&] {
    const Report report{occasion, now()};
    run.chain.tell_all([&](Tool& tool) { tool.checkpoint(report); });
  });
  if (!was_copied) return warn_of_stuck_thread();
  run.chain.tell_all([](Tool& tool) { tool.finish_checkpoint(); });
  if (occasion != Occasion::abrupt) return;
  run.journal.note(JournalEntry::Event::ended);
  if (is_crash(run.facts.fate.cause)) run.chain.tell_all([](Tool& tool) { tool.explain_crash(); });
}

void Session::warn_of_stuck_thread() {
  run.warnings.warn("no report", "a thread is stuck inside a tool, so no report is made.");
}

void Session::track_regions() {
  if (is_running() && !contains(wanted_events(), Kind::region))
    frames.may_have_missed_pushes = true;
  tracks_regions_ = true;
}

void Session::note_fork() {
  if (is_running() && !has_forked_.exchange(true)) run.journal.note(JournalEntry::Event::forked);
}

}  // namespace kp
