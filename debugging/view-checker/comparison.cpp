#include "comparison.hpp"

#include <unistd.h>

#include <algorithm>
#include <cmath>
#include <filesystem>

#include "locate.hpp"
#include "runtime/base/scope.hpp"
#include "runtime/kokkos/names.hpp"

namespace kp::check {
namespace {

template <std::size_t Size>
void put_text(std::array<char, Size>& field, std::string_view text) {
  text.copy(field.data(), Size - 1);
}

std::uint64_t key_of(const View& view) { return view.name_key + view.ordinal * kGoldenRatio; }

/// Each compiler and back end has its own name for a kernel without a label.
bool is_compilers_name(std::string_view kernel) {
  return looks_like_type_name(kernel) || contains(kernel, "{lambda(") ||
         contains(kernel, "anonymous") || starts_with(without_numbers(kernel), "lambda # in ");
}

bool has_low_heap() { return reinterpret_cast<std::uintptr_t>(sbrk(0)) >> 32U == 0; }

}  // namespace

Comparison::Comparison(const Run& run, Views& views, const Steps& steps, FaultLog& log)
    : run_(run),
      views_(views),
      steps_(steps),
      log_(log),
      tolerance_(run.settings.number(kTolerance)),
      noise_(run.settings.number(kNoise).value_or(0)) {
  const std::string record = run.settings.text(kRecord);
  const std::string against = run.settings.text(kAgainst);
  if (record.empty() && against.empty()) return;
  if (!record.empty() && !against.empty()) {
    log_.add_problem("a run can make a record or be compared with one, but not both.");
  } else if (!run.settings.flag(kFill)) {
    log_.add_problem("records need new Views to be filled, or unwritten memory would differ.");
  } else {
    is_on_ = true;
    is_recording_ = !record.empty();
    // Made absolute now, since the program may change its directory.
    path_ = std::filesystem::absolute(record_path(record + against, log.result.rank));
  }
}

void Comparison::note_metadata(const std::string& key, const std::string& value) {
  if (key == "Kokkos Version") release_ = value;
  if (key == "Default Device") device_ = value;
}

// Not in the constructor, which runs before Kokkos has said what it is.
void Comparison::open() {
  const Process& process = run_.process;
  own_.rank = log_.result.rank;
  own_.rank_count = log_.result.rank_count;
  own_.hides_low_addresses = has_low_heap() ? 1 : 0;
  own_.ran_on_gpu =
      contains(device_, "Cuda") || contains(device_, "HIP") || contains(device_, "SYCL");
  put_text(own_.run, process.run);
  put_text(own_.launch, process.launch);
  put_text(own_.program, process.program());
  put_text(own_.build, release_ + ' ' + device_);
  if (is_recording_) {
    const std::optional<RecordHeader> earlier = header_of_record(path_);
    if (earlier && earlier->run == own_.run && earlier->launch != own_.launch)
      throw std::runtime_error("an earlier program of this run has; record one program at a time");
    std::filesystem::create_directories(std::filesystem::path(path_).parent_path());
    writer_ = std::make_unique<RecordWriter>(path_, own_);
    return;
  }
  if (const auto first =
          header_of_record(record_path(std::filesystem::path(path_).parent_path(), 0));
      first && first->rank_count != own_.rank_count) {
    path_ = std::filesystem::path(path_).parent_path();
    throw std::runtime_error(
        formatted("the number of its ranks is {}, and that of this run's is {}", first->rank_count,
                  own_.rank_count));
  }
  reader_ = std::make_unique<RecordReader>(path_);
  if (reader_->header().rank != own_.rank)
    throw std::runtime_error(formatted("it is that of rank {}", reader_->header().rank));
  own_.hides_low_addresses = reader_->header().hides_low_addresses;
}

template <class Work>
void Comparison::guarded(Work work) {
  if (!is_on_) return;
  const FloatingPointHeld held;
  try {
    if (writer_ == nullptr && reader_ == nullptr) open();
    work();
  } catch (const std::runtime_error& error) {
    is_on_ = false;
    log_.add_problem(formatted("cannot {} the record {}: {}", is_recording_ ? "write" : "use",
                               printable(path_), error.what()));
  }
}

void Comparison::enrol(View& view) {
  guarded([&] {
    const Element element = view.scan.element;
    const char* why_not = element == Element::address           ? "they hold pointers or Views"
                          : starts_with(view.label, "Kokkos::") ? "they are Kokkos's own"
                          : !view.is_filled                     ? "they could not be filled"
                                                                : nullptr;
    if (why_not != nullptr)
      return log_.count_skipped(formatted("Views not compared since {}", why_not));
    // A mirror may have its View's label, and exists only where there is a GPU.
    const bool is_beside_gpu = own_.ran_on_gpu != 0 && view.home == Home::host;
    view.name_key = hash_of(view.label, is_beside_gpu ? 1 : 0) | 1U;
    Ordinals& ordinals = ordinals_[view.name_key];
    view.ordinal = ordinals.free.empty() ? ordinals.next++
                                         : ordinals.free.extract(ordinals.free.begin()).value();
    if (element == Element::int64) view.scan.addresses = Addresses::high;
    if (element == Element::unknown)
      view.scan.addresses =
          own_.hides_low_addresses != 0 ? Addresses::high_and_low : Addresses::high;
    if (reader_ != nullptr && tolerance_ && !has_sums(element))
      log_.count_skipped("Views not compared since a tolerance needs numbers of a known type");
  });
}

void Comparison::drop(const View& view) {
  if (view.name_key == 0) return;
  guarded([&] {
    Ordinals& ordinals = ordinals_[view.name_key];
    ordinals.free.insert(view.ordinal);
    if (ordinals.free.size() == ordinals.next) ordinals_.erase(view.name_key);
    if (!view.digest) return;
    if (writer_ != nullptr) return writer_->drop_view(key_of(view));
    if (!view.was_compared)
      log_.count_skipped("Views not compared since the record has none with their label");
  });
}

void Comparison::update_digests(const ViewList& views, bool wants_sums) {
  ViewList summed;
  std::vector<Scan> scans;
  for (View* view : views) {
    view->digest = {view->scan.hash, {}};
    if (!wants_sums || !has_sums(view->scan.element)) continue;
    summed.push_back(view);
    scans.push_back({view->scan.span, view->scan.element});
    scans.back().wants_sums = true;
  }
  if (!views_.run_scans(summed, scans)) throw std::runtime_error("the GPU has failed");
  for (std::size_t index = 0; index < summed.size(); ++index)
    summed[index]->digest = {summed[index]->scan.hash, scans[index].sums};
}

void Comparison::take(const ViewList& scanned, const Look& look) {
  guarded([&] {
    const Moment moment{look.launch, look.is_after};
    const std::string kernel = steps_.name_of(*look.frame->named);
    if (reader_ != nullptr && !follows_record(look, kernel)) return;
    ViewList compared;
    ViewList changed;
    for (View* view : scanned) {
      if (view->name_key == 0) continue;
      if (view->awaited_messages > 0) {  // Whether they have arrived is a matter of timing.
        if (std::exchange(view->digest, std::nullopt) && writer_ != nullptr)
          writer_->drop_view(key_of(*view));
        continue;
      }
      compared.push_back(view);
      if (!view->digest || view->digest->hash != view->scan.hash) changed.push_back(view);
    }
    update_digests(changed, is_recording_ || tolerance_);
    if (reader_ != nullptr) return compare(compared, look);
    has_compared_ = has_compared_ || !changed.empty();
    for (const View* view : changed)
      writer_->add_view(key_of(*view), view->digest.value_or(Digest{}));
    writer_->add_moment(moment, kernel);
  });
}

bool Comparison::follows_record(const Look& look, const std::string& kernel) {
  const bool is_past_end = look.launch > reader_->launches();
  if (!is_past_end) {
    if (!reader_->advance_to({look.launch, look.is_after})) return false;
    const std::string& recorded = reader_->kernel();
    if (recorded == as_recorded(kernel) ||
        (reader_->header().build != own_.build && is_compilers_name(recorded) &&
         is_compilers_name(kernel))) {
      return true;
    }
  }
  if (log_.result.compared_launches == 0 && reader_->header().program != own_.program) {
    throw std::runtime_error(formatted("it is of another program, {}, which launches other kernels",
                                       in_quotes(text_in(reader_->header().program))));
  }
  Fault fault = steps_.fault_in(*look.frame, look.launch);
  const bool is_first = latest_match_ + 1 >= look.launch;
  if (!is_first) fault.suspects = {std::max<std::uint64_t>(latest_match_, 1), look.launch};
  fault.text = formatted(
      "The sequence of kernels parts from the record at {}launch {}: this run launches {}, and "
      "the recorded one {}.",
      is_first ? "" : "or before ", look.launch, in_quotes(kernel),
      is_past_end ? formatted("ended after launch {}", reader_->launches())
                  : "launched " + in_quotes(reader_->kernel()));
  report_sequence(std::move(fault));
  return false;
}

void Comparison::report_sequence(Fault fault) {
  fault.check = "sequence";
  is_on_ = false;
  log_.add(std::move(fault));
}

bool Comparison::differs(const View& view, const Digest& recorded) const {
  const Digest own = view.digest.value_or(Digest{});
  if (own.hash == recorded.hash) return false;
  if (!tolerance_) return true;
  if (!has_sums(view.scan.element)) return false;
  const Sums& a = own.sums;
  const Sums& b = recorded.sums;
  const double count = static_cast<double>(view.bytes) / (view.header->type.bytes == 4 ? 4 : 8);
  // Terms of a sum may cancel, so the magnitudes give its scale.
  const double slack = *tolerance_ * std::max(a.magnitudes, b.magnitudes) + noise_ * count;
  const double norm = std::sqrt(std::max(a.squares, b.squares));
  return std::fabs(a.values - b.values) > slack || std::fabs(a.magnitudes - b.magnitudes) > slack ||
         std::fabs(std::sqrt(a.squares) - std::sqrt(b.squares)) >
             *tolerance_ * norm + noise_ * std::sqrt(count);
}

// On a CPU a mirror is the View itself, so what the host writes shows earlier than on a GPU.
// Between the two, only what a kernel has just written can be compared.
void Comparison::compare(const ViewList& views, const Look& look) {
  const bool is_across_devices = reader_->header().ran_on_gpu != own_.ran_on_gpu;
  ViewList different;
  ViewList earlier;
  for (View* view : views) {
    const Digest* recorded = reader_->find(key_of(*view));
    if (recorded == nullptr) continue;
    view->was_compared = has_compared_ = true;
    const bool was_written = view->has_changed || recorded->hash != view->recorded_hash;
    view->recorded_hash = recorded->hash;
    const bool is_different = differs(*view, *recorded);
    if (look.is_after && view->differed_before) earlier.push_back(view);
    view->differed_before = is_different && !look.is_after;
    if (is_different && (!is_across_devices || (look.is_after && was_written)))
      different.push_back(view);
  }
  if (!different.empty()) return report_difference(different, earlier, look);
  for (View* view : views) view->receiver = {};
  if (!look.is_after) return;
  if (look.frame->kind() != Kind::parallel_for) {
    constexpr std::size_t kMostReductions = 3;
    if (reductions_.size() == kMostReductions) reductions_.pop_front();
    reductions_.push_back({look.frame->thread, look.frame->path, look.launch});
  }
  latest_match_ = look.launch;
  ++log_.result.compared_launches;
}

void Comparison::report_difference(const ViewList& different, const ViewList& earlier,
                                   const Look& look) {
  View& view = *different[0];
  // The record may be of a coarser run than this one.
  const bool is_coarse = !look.is_exact && latest_match_ + 1 < look.launch;
  const bool was_received = !is_coarse && !look.is_after && view.receiver.path != nullptr;
  Fault fault = is_coarse      ? steps_.blame_since(latest_match_, look)
                : was_received ? steps_.fault_in(view.receiver)
                               : steps_.blame_among_launches(look);
  if (was_received)
    fault.details.emplace_back(
        "It received into the View; host code near it may have written too.");
  fault.check = "difference";
  fault.view = view.label;
  append(fault.text, " made the first difference from the record, in {}.", view.title());
  if (different.size() > 1)
    fault.details.push_back("At the same time in: " +
                            names_of({different.begin() + 1, different.end()}));
  if (!earlier.empty())
    fault.details.push_back("Different before the kernel ran: " + names_of(earlier));
  constexpr std::uint64_t kNearLaunches = 10;
  for (auto step = reductions_.rbegin(); step != reductions_.rend() && !was_received; ++step) {
    if (step->launch + kNearLaunches >= look.launch)
      fault.details.push_back("Also suspect, since a reduction's result is not compared: " +
                              steps_.describe(*step));
  }
  if (has_sums(view.scan.element)) describe_sums(view, fault);
  is_on_ = false;
  log_.add(std::move(fault));
}

void Comparison::describe_sums(View& view, Fault& fault) {
  update_digests({&view}, true);
  const Sums own = view.digest.value_or(Digest{}).sums;
  const Sums& recorded = reader_->find(key_of(view))->sums;
  std::vector<std::string> left_out;
  Scan scan = view.scan;
  scan.rules = rules_for(scan.element, view.home != Home::host);
  for (const auto& [sign, name] : {std::pair(kNan, "NaNs"),
                                   {kUsedMark, "NaNs from unwritten elements"},
                                   {kInfinity, "infinities"}}) {
    if (scan.rules == nullptr) break;
    if (const auto found = locate(views_.memory_of(view), scan, sign))
      left_out.push_back(formatted("{}: {}", name, found->count));
  }
  if (const std::uint64_t marks = views_.count_marks(view); marks > 0)
    left_out.push_back(formatted("unwritten elements: {}", marks));
  if (!left_out.empty())
    fault.details.push_back("It holds what the sums leave out. " + joined(left_out, "; "));
  fault.details.push_back(formatted("Sum of its {}elements: {}, against {} in the record",
                                    left_out.empty() ? "" : "other ", own.values, recorded.values));
  fault.details.push_back(formatted("Root of their squares' sum: {}, against {}",
                                    std::sqrt(own.squares), std::sqrt(recorded.squares)));
}

void Comparison::finish(bool is_whole) {
  guarded([&] {
    const std::uint64_t launches = steps_.launches();
    if (writer_ != nullptr) {
      writer_->finish(launches);
      if (!has_compared_ && launches > 0)
        throw std::runtime_error(
            "no View was there at any launch that was checked, so a later run would have nothing "
            "to compare");
      return;
    }
    if (!is_whole) return;
    if (launches < reader_->launches()) {
      Fault fault;
      fault.text = formatted(
          "The sequence of kernels parts from the record: this run ended after launch {}, and the "
          "recorded one after launch {}.",
          launches, reader_->launches());
      if (reader_->advance_to({launches + 1, false}))
        fault.details = {"Next in the record: kernel " + in_quotes(reader_->kernel())};
      return report_sequence(std::move(fault));
    }
    if (!has_compared_ && launches > 0)
      throw std::runtime_error("it has no View of this run at a launch that this run checked");
  });
  is_on_ = false;
}

}  // namespace kp::check
