#include "views.hpp"

#include <algorithm>
#include <utility>

#include "runtime/kokkos/names.hpp"
#include "support/source/source_places.hpp"

namespace kp::check {
namespace {

constexpr const char* kNoHeader = "Blocks skipped since they have no View's header";

Home home_of(std::string_view space) {
  if (space == "Host") return Home::host;
  if (space == "CudaHostPinned") return Home::pinned;
  return space == "Cuda" || space == "CudaUVM" ? Home::gpu : Home::unknown;
}

}  // namespace

std::string View::name() const {
  if (!label.empty()) return in_quotes(label);
  const std::string place = find_place ? find_place() : "";
  return place.empty() ? "(no label)" : formatted("(no label, made at {})", printable(place));
}

std::string View::title() const {
  return formatted("View {}{}", name(),
                   home == Home::host ? "" : formatted(" ({})", printable(space->name)));
}

std::string names_of(const ViewList& views) {
  constexpr std::size_t kMostNames = 5;
  std::vector<std::string> names;
  for (std::size_t index = 0; index < std::min(views.size(), kMostNames); ++index)
    names.push_back(views[index]->name());
  return joined(names, ", ") +
         (views.size() > kMostNames ? formatted(" and {} more", views.size() - kMostNames) : "");
}

Views::Views(const Run& run, FaultLog& log)
    : team(run.process.rank_count.value_or(1)),
      cuda(run.warnings),
      run_(run),
      log_(log),
      excluded_(run.settings.text(kExcluded)),
      may_be_infinite_(run.settings.text(kMayBeInfinite)),
      types_(parse_types(run.settings.text(kTypes)).value_or(std::vector<TypeRule>{})),
      fills_(run.settings.flag(kFill)) {}

Memory& Views::memory_of(const View& view) {
  if (view.home == Home::gpu) return cuda;
  return host_;
}

View& Views::add(const MemoryEvent& event) {
  const auto block = reinterpret_cast<std::uintptr_t>(event.pointer);
  View& view = blocks_[block];
  view.label = event.label;
  view.space = event.space;
  view.home = home_of(event.space->name);
  view.block = block;
  view.bytes = event.bytes;
  view.maker = event.thread;
  view.mark = Mark::of_label(view.label);
  // Kokkos::resize of an empty View leaves it without a label, and some codes make all theirs so.
  if (auto* places = view.label.empty() ? run_.services.find<SourcePlaces>() : nullptr) {
    view.find_place = [places, stack = places->stack_of_event(), path = event.thread->position()] {
      return places->place_of_stack(stack, *path);
    };
  }
  if (view.home == Home::unknown || (view.home != Home::host && !cuda.is_usable())) {
    log_.count_skipped(formatted("Blocks skipped since they are in {}, which cannot be read",
                                 in_quotes(event.space->name)));
  } else if (view.label == kUnlabelledBlock || is_kokkos_scratch(view.label)) {
    log_.count_skipped(view.label == kUnlabelledBlock
                           ? kNoHeader
                           : "Blocks skipped since they are Kokkos's own scratch");
  } else {
    view.came_late = event.is_late;
    if (fills_ && !event.is_late && !excluded_.has(view.label, run_.warnings)) fill(view);
    unverified_[&view] = 0;
  }
  return view;
}

// By the next event the program may have written to it, so this cannot wait for the header.
void Views::fill(View& view) {
  Memory& allocator = view.home == Home::host ? static_cast<Memory&>(host_) : cuda;
  const std::uint64_t room = allocator.room_at(view.block);
  if (room < header_bytes_ || room - header_bytes_ < view.bytes) return;
  memory_of(view).fill({view.block + header_bytes_, view.bytes / 8}, view.mark.as_double());
  view.is_filled = true;
}

Element Views::element_of(const View& view) const {
  const auto rule = std::find_if(types_.rbegin(), types_.rend(), [&](const TypeRule& it) {
    return it.labels.has(view.label, run_.warnings);
  });
  return rule != types_.rend() ? rule->element : view.header->type.element;
}

bool Views::verify(View& view) {
  Memory& memory = memory_of(view);
  view.header = headers_.verify(memory, view.block, view.bytes, view.label);
  if (!view.header) return false;
  const Span data = view.header->data;
  if (const std::uint64_t bytes = data.start - view.block; bytes != header_bytes_) {
    header_bytes_ = bytes;
    view.is_filled = false;  // Its end was missed.
  }
  if (data.words == 0) return true;
  if (excluded_.has(view.label, run_.warnings)) {
    log_.count_skipped("Views skipped since you excluded them");
    return true;
  }
  const Element element = element_of(view);
  if (element != view.header->type.element)
    view.header->type = {element,
                         element == Element::float32 || element == Element::int32 ? 4U : 8U};
  if (view.is_filled && element == Element::float32)
    memory.replace(data, high_half(view.mark.as_double()), view.mark.as_float());
  if (!view.is_filled) {
    view.leftovers = ~Signs{0};
    if (fills_) {
      log_.count_skipped(view.came_late
                             ? "Views not filled since the tools were told of them late"
                             : "Views not filled since their allocator does not tell their size");
    }
  }
  view.scan.span = data;
  view.scan.element = element;
  view.scan.own_mark = view.mark.as_word_of(element);
  if (may_be_infinite_.has(view.label, run_.warnings)) view.ignored = kInfinity;
  view.is_checked = true;
  checked_.push_back(&view);
  ++log_.result.checked_views;
  return true;
}

ViewList Views::verify_new_blocks(const Thread* thread) {
  constexpr int kMostTries = 1000;
  const std::size_t earlier = checked_.size();
  for (auto entry = unverified_.begin(); entry != unverified_.end();) {
    auto& [view, tries] = *entry;
    const bool is_verified = verify(*view);
    // Another thread may be just about to write the header.
    if (!is_verified && view->maker != thread && ++tries < kMostTries) {
      ++entry;
      continue;
    }
    if (!is_verified) log_.count_skipped(kNoHeader);
    entry = unverified_.erase(entry);
  }
  return {checked_.begin() + static_cast<std::ptrdiff_t>(earlier), checked_.end()};
}

void Views::remove(View& view) {
  if (unverified_.erase(&view) != 0) log_.count_skipped(kNoHeader);
  if (view.is_checked)
    checked_.erase(std::find(checked_.rbegin(), checked_.rend(), &view).base() - 1);
  blocks_.erase(view.block);
}

View* Views::at_block(const void* block) {
  const auto found = blocks_.find(reinterpret_cast<std::uintptr_t>(block));
  return found != blocks_.end() ? &found->second : nullptr;
}

View* Views::holding(std::uintptr_t address) {
  const auto next = blocks_.upper_bound(address);
  if (next == blocks_.begin()) return nullptr;
  View& view = std::prev(next)->second;
  return address - view.block < header_bytes_ + view.bytes ? &view : nullptr;
}

bool Views::has_label(std::string_view label) const {
  return std::any_of(blocks_.begin(), blocks_.end(),
                     [&](const auto& it) { return it.second.label == label; });
}

void Views::check_records(const ViewList& views, bool is_being_freed) {
  std::vector<std::uintptr_t> places;
  places.reserve(views.size());
  for (const View* view : views) places.push_back(view->header->record);
  std::vector<StoredRecord> records(views.size());
  host_.own().read_each(places, records.data(), sizeof(StoredRecord));
  for (std::size_t index = 0; index < views.size(); ++index) {
    View& view = *views[index];
    const StoredRecord& record = records[index];
    view.is_gone = record.block != view.block || record.bytes != view.header->record_bytes ||
                   (!is_being_freed && record.virtual_functions != view.header->record_class);
  }
}

ViewList Views::scan(const ViewList& views, Wanted wanted) {
  ViewList fresh;
  fresh.reserve(views.size());
  std::vector<Scan*> scans;
  for (const bool is_on_gpu : {false, true}) {
    const std::size_t first = fresh.size();
    scans.clear();
    for (View* view : views) {
      if ((view->home == Home::gpu) != is_on_gpu || view->is_gone) continue;
      Scan& scan = view->scan;
      const bool wants_signs = view->ignored != ~Signs{0};
      scan.rules = wants_signs ? rules_for(scan.element, view->home != Home::host) : nullptr;
      scan.wants_hash = (wanted.hashes_to_compare && view->name_key != 0) ||
                        (wanted.hashes_beyond_host && view->home != Home::host);
      if (scan.rules == nullptr && !scan.wants_hash) continue;
      scan.signs = 0;
      scan.moved_marks = 0;
      scan.hash = 0;
      scans.push_back(&scan);
      fresh.push_back(view);
    }
    if (!scans.empty() && !memory_of(*fresh.back()).scan(scans)) fresh.resize(first);
  }
  for (View* view : fresh) {
    if (view->scan.wants_hash)
      view->has_changed = std::exchange(view->latest_hash, view->scan.hash) != view->scan.hash;
  }
  return fresh;
}

bool Views::run_scans(const ViewList& views, std::vector<Scan>& scans) {
  std::vector<Scan*> on_host;
  std::vector<Scan*> on_gpu;
  for (std::size_t index = 0; index < views.size(); ++index)
    (views[index]->home == Home::gpu ? on_gpu : on_host).push_back(&scans[index]);
  return host_.scan(on_host) && cuda.scan(on_gpu);
}

std::uint64_t Views::count_marks(View& view) {
  const Element element = view.scan.element;
  std::vector<Scan> scans{{view.scan.span, element, rules_for(element, false)}};
  return is_floating(element) && !view.is_gone && run_scans({&view}, scans) ? scans[0].moved_marks
                                                                            : 0;
}

std::vector<const View*> Views::dying() const {
  std::vector<const View*> found;
  for (const auto& [block, view] : blocks_) {
    if (view.header && headers_.is_being_destroyed(*view.header)) found.push_back(&view);
  }
  return found;
}

}  // namespace kp::check
