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

std::string name_of_view(const std::string& label, const std::function<std::string()>& find_place) {
  if (!label.empty()) return in_quotes(label);
  const std::string place = find_place ? find_place() : "";
  return place.empty() ? "(no label)" : formatted("(no label, made at {})", printable(place));
}

std::string View::name() const { return name_of_view(label, find_place); }

std::string View::title() const {
  return formatted("View {}{}", name(),
                   home == Home::host ? "" : formatted(" ({})", printable(space->name)));
}

std::string index_explained(std::uint64_t index, std::uint64_t byte) {
  return formatted(
      "Index {} is byte {}, in the order of memory. For (i, j, k) in a View(I, J, K) that is "
      "(i * J + j) * K + k in LayoutRight, the CPU's default, and (k * J + j) * I + i in "
      "LayoutLeft, the GPU's.",
      index, byte);
}

std::string names_of(const ViewList& views) {
  constexpr std::size_t kMostNames = 5;
  std::vector<std::string> names;
  for (std::size_t index = 0; index < std::min(views.size(), kMostNames); ++index)
    names.push_back(views[index]->name());
  return joined(names, ", ") +
         (views.size() > kMostNames ? formatted(" and {} more", views.size() - kMostNames) : "");
}

Views::Views(const Run& run, const Steps& steps, FaultLog& log)
    : team(run.process.rank_count.value_or(1)),
      cuda(run.warnings),
      run_(run),
      steps_(steps),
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
  view.serial = ++latest_serial_;
  view.seen = steps_.seen_now({});
  view.label = event.label;
  view.space = event.space;
  view.home = home_of(event.space->name);
  view.block = block;
  view.bytes = event.bytes;
  view.maker = event.thread;
  view.mark = Mark::of_label(view.label);
  // Kokkos::resize of an empty View leaves it without a label, and some codes make all theirs so.
  if (auto* places = view.label.empty() ? run_.services.find<SourcePlaces>() : nullptr) {
    const StackId stack = places->stack_of_event();
    view.maker_stack = stack;
    view.find_place = [places, stack, path = event.thread->position()] {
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
    view.is_excluded = excluded_.has(view.label, run_.warnings);
    if (fills_ && !event.is_late && !view.is_excluded) fill(view);
    unverified_[view.serial] = {&view, 0};
  }
  return view;
}

std::uint64_t Views::room_of(const View& view) {
  if (view.home != Home::host) return cuda.room_at(view.block);
  if (!view.is_guarded()) return host_.room_at(view.block);
  // The mapping ends with this page or, if the block has a header, maybe with the next.
  const std::uint64_t page = getpagesize();
  const std::uintptr_t end = rounded_up(view.block + view.bytes, page);
  char byte = 0;
  const bool may_have_more = end < view.block + view.bytes + header_bytes_;
  return end + (may_have_more && host_.read(end, &byte, 1) ? page : 0) - view.block;
}

// By the next event the program may have written to it, so this cannot wait for the header.
void Views::fill(View& view) {
  const std::uint64_t room = room_of(view);
  if (room < header_bytes_ || room - header_bytes_ < view.bytes) return;
  const Span data{view.block + header_bytes_, view.bytes / 8};
  if (view.is_guarded()) {
    host_.fill_lazily(data, view.mark.as_double());
  } else {
    memory_of(view).fill(data, view.mark.as_double());
  }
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
  if (view.is_excluded) {
    log_.count_skipped("Views skipped since you excluded them");
    return true;
  }
  const Element element = element_of(view);
  if (element != view.header->type.element)
    view.header->type = {element,
                         element == Element::float32 || element == Element::int32 ? 4U : 8U};
  if (view.header->type.lacks_rtti && element == Element::unknown) {
    log_.count_skipped(
        "Views of unknown type, since the program was built with -fno-rtti; --type can tell it");
  }
  if (view.is_filled && element == Element::float32)
    memory.replace_halves(data, high_half(view.mark.as_double()), view.mark.as_float());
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
  view.has_filled_integers = view.is_filled && !is_floating(element);
  filled_integers_ += view.has_filled_integers ? 1 : 0;
  if (view.home == Home::host && !view.is_guarded()) ++unguarded_;
  has_guarded_any_ = has_guarded_any_ || view.is_guarded();
  view.place_in_list = checked_.size();
  checked_.push_back(&view);
  beyond_host_ += view.home != Home::host ? 1 : 0;
  ++log_.result.checked_views;
  return true;
}

ViewList Views::verify_new_blocks(const Thread* thread) {
  constexpr int kMostTries = 1000;
  const std::size_t earlier = checked_.size();
  for (auto entry = unverified_.begin(); entry != unverified_.end();) {
    auto& [view, tries] = entry->second;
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
  if (unverified_.erase(view.serial) != 0) log_.count_skipped(kNoHeader);
  if (view.is_checked) {
    checked_[view.place_in_list] = nullptr;
    beyond_host_ -= view.home != Home::host ? 1 : 0;
    if (++holes_ > checked_.size() / 2) checked();
  }
  if (view.is_guarded()) host_.forget(span_between(view.block, view.block + view.bytes));
  blocks_.erase(view.block);
}

const ViewList& Views::checked() {
  if (std::exchange(holes_, 0) == 0) return checked_;
  checked_.erase(std::remove(checked_.begin(), checked_.end(), nullptr), checked_.end());
  for (std::size_t place = 0; place < checked_.size(); ++place)
    checked_[place]->place_in_list = place;
  return checked_;
}

void Views::note_initialised(View& view) {
  view.leftovers = 0;
  filled_integers_ -= std::exchange(view.has_filled_integers, false) ? 1 : 0;
}

void Views::note_protection(std::uintptr_t start, std::uintptr_t end) {
  auto entry = blocks_.upper_bound(start);
  for (entry = entry != blocks_.begin() ? std::prev(entry) : entry;
       entry != blocks_.end() && entry->first < end; ++entry) {
    View& view = entry->second;
    if (view.block + header_bytes_ + view.bytes > start && !std::exchange(view.is_protected, true))
      log_.count_skipped("Views not read once the program had protected pages in them");
  }
}

std::array<View*, 2> Views::round(std::uintptr_t address) {
  const auto next = blocks_.upper_bound(address);
  return {next != blocks_.begin() ? &std::prev(next)->second : nullptr,
          next != blocks_.end() ? &next->second : nullptr};
}

View* Views::at_block(const void* block) {
  const auto found = blocks_.find(reinterpret_cast<std::uintptr_t>(block));
  return found != blocks_.end() ? &found->second : nullptr;
}

View* Views::holding(std::uintptr_t address) {
  View* view = round(address)[0];
  return view != nullptr && address - view->block < header_bytes_ + view->bytes ? view : nullptr;
}

bool Views::has_label(std::string_view label) const {
  return std::any_of(blocks_.begin(), blocks_.end(),
                     [&](const auto& it) { return it.second.label == label; });
}

void Views::check_records(const ViewList& views) {
  std::vector<std::uintptr_t> places;
  places.reserve(views.size());
  for (const View* view : views) places.push_back(view->header->record);
  std::vector<StoredRecord> records(views.size());
  host_.own().read_each(places, records.data(), sizeof(StoredRecord));
  for (std::size_t index = 0; index < views.size(); ++index) {
    View& view = *views[index];
    const StoredRecord& record = records[index];
    view.is_gone = record.block != view.block || record.bytes != view.header->record_bytes ||
                   (!view.is_being_freed && record.virtual_functions != view.header->record_class);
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
      if ((view->home == Home::gpu) != is_on_gpu || !view->is_readable()) continue;
      Scan& scan = view->scan;
      const bool wants_signs = view->ignored != ~Signs{0};
      scan.rules = wants_signs ? rules_for(scan.element, view->home != Home::host) : nullptr;
      scan.wants_hash = (wanted.hashes_to_compare && view->name_key != 0) ||
                        (wanted.hashes_beyond_host && view->home != Home::host);
      if (scan.rules == nullptr && !scan.wants_hash) continue;
      view->has_only_stored_nans = false;
      scan.signs = 0;
      scan.moved_marks = 0;
      scan.hash = 0;
      scans.push_back(&scan);
      fresh.push_back(view);
    }
    if (!scans.empty() && !memory_of(*fresh.back()).scan(scans)) fresh.resize(first);
  }
  for (View* view : fresh) {
    log_.result.scanned_bytes += view->bytes;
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
  return is_floating(element) && view.is_readable() && run_scans({&view}, scans)
             ? scans[0].moved_marks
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
