#include "runtime/tool/foreign_tool.hpp"

#include "runtime/kokkos/callback_slots.hpp"

namespace kp {
namespace {

// A plain function pointer carries no state.
std::atomic<const Run*> g_fencing_run{nullptr};

void fence_for_foreign_tool(std::uint32_t device) {
  const ValueFor<const Callbacks*> no_tool(t_running_tool, nullptr);
  g_fencing_run.load()->head.fence({device});
}

}  // namespace

const Callbacks* running_foreign_tool() {
  // In a statically linked program, even a look at thread-local storage can crash.
  return g_fencing_run != nullptr ? t_running_tool : nullptr;
}

ForeignTool::ForeignTool(const Context& context, const Callbacks& callbacks,
                         const TuningCallbacks& tuning)
    : Tool(context), callbacks_(callbacks), tuning_(tuning), open_ids_(run()) {
  g_fencing_run = &run();
  call(callbacks_.init_library, context.sequence, run().facts.interface_version, 0U, nullptr);
  ToolSettings requested{true, {}};
  call(callbacks_.request_tool_settings, 1U, &requested);
  call(callbacks_.provide_tool_programming_interface, 1U,
       ToolProgrammingInterface{fence_for_foreign_tool, {}});
  const Addresses functions = addresses_of(callbacks_);
  for (std::size_t slot = 0; slot < kSlotCount; ++slot) {
    if (functions[slot] != 0) wants.events |= kinds_of(static_cast<Slot>(slot)) & kEverything;
  }
  if (requested.requires_global_fencing) wants.fenced = kKernels | kRegions;
}

void ForeignTool::pass_arguments(std::vector<std::string> words) {
  std::vector<char*> argv(words.size() + 1);
  for (std::size_t i = 0; i < words.size(); ++i) argv[i] = words[i].data();
  call(callbacks_.parse_args, static_cast<int>(words.size()), argv.data());
}

void ForeignTool::print_help(std::string program) { call(callbacks_.print_help, program.data()); }

void ForeignTool::finalize() {
  call(callbacks_.finalize_library);
  dismissed_ = true;
}

void ForeignTool::begin(const Frame& frame) {
  if (frame.kind() == Kind::region) return call(callbacks_.push_profile_region, frame.named->text);
  if (const CopyRoute* route = frame.named->copy) {
    return call(callbacks_.begin_deep_copy, handle_for(route->to_space), route->to_label.c_str(),
                frame.to, handle_for(route->from_space), route->from_label.c_str(), frame.from,
                frame.bytes);
  }
  std::uint64_t& id = open_ids_.of(*frame.thread).emplace_back();
  call(pair_for(callbacks_, frame.kind()).first, frame.named->text, frame.device.bits, &id);
}

void ForeignTool::end(const Frame& frame) {
  // Its state may be per thread, and so out of reach when another thread's frames are ended.
  if (!frame.thread->is_caller()) return;
  if (frame.kind() == Kind::region) return call(callbacks_.pop_profile_region);
  if (frame.kind() == Kind::copy) return call(callbacks_.end_deep_copy);
  std::vector<std::uint64_t>& ids = open_ids_.of(*frame.thread);
  const std::uint64_t id = ids.back();
  ids.pop_back();
  call(pair_for(callbacks_, frame.kind()).second, id);
}

void ForeignTool::instant(const Frame& frame) {
  if (frame.kind() == Kind::mark) return call(callbacks_.profile_event, frame.named->text);
  const bool is_sync = frame.kind() == Kind::dual_view_sync;
  call(is_sync ? callbacks_.dual_view_sync : callbacks_.dual_view_modify, frame.named->text,
       frame.to, frame.path->detail != 0);
}

void ForeignTool::memory(const MemoryEvent& event) {
  call(event.is_free ? callbacks_.deallocate_data : callbacks_.allocate_data,
       handle_for(event.space->name), event.label, event.pointer, event.bytes);
}

void ForeignTool::section(const Section& section, SectionStep step) {
  std::uint32_t& id = section_ids_[section.id];
  switch (step) {
    case SectionStep::create:
      return call(callbacks_.create_profile_section, section.label.c_str(), &id);
    case SectionStep::start:
      return call(callbacks_.start_profile_section, id);
    case SectionStep::stop:
      return call(callbacks_.stop_profile_section, id);
    case SectionStep::destroy:
      call(callbacks_.destroy_profile_section, id);
      section_ids_.erase(section.id);
  }
}

void ForeignTool::metadata(const std::string& key, const std::string& value) {
  call(callbacks_.declare_metadata, key.c_str(), value.c_str());
}

// Kokkos would not call it at exit, when its statics are gone, or after a signal. Nor do we.
void ForeignTool::prepare_report(Occasion occasion) {
  if (occasion == Occasion::exit || occasion == Occasion::fatal_signal) dismissed_ = true;
}

void ForeignTool::report(const Report& report) {
  if (report.occasion == Occasion::finalize) finalize();
}

}  // namespace kp
