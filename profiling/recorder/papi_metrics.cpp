#include "metrics.hpp"

#ifdef KP_PAPI_PATH

#include <sys/syscall.h>
#include <unistd.h>

#include "support/connector/papi.hpp"

namespace kp {
namespace {

struct Papi {
  VendorLibrary library = open_papi();
  decltype(PAPI_library_init)* start_library = KP_FIND_IN(library, PAPI_library_init);
  decltype(PAPI_thread_init)* use_threads = KP_FIND_IN(library, PAPI_thread_init);
  decltype(PAPI_create_eventset)* create = KP_FIND_IN(library, PAPI_create_eventset);
  decltype(PAPI_cleanup_eventset)* clear = KP_FIND_IN(library, PAPI_cleanup_eventset);
  decltype(PAPI_add_named_event)* add = KP_FIND_IN(library, PAPI_add_named_event);
  decltype(PAPI_start)* start = KP_FIND_IN(library, PAPI_start);
  decltype(PAPI_read)* read = KP_FIND_IN(library, PAPI_read);
  decltype(PAPI_strerror)* error_text = KP_FIND_IN(library, PAPI_strerror);
};

// Unlike a pthread_t, this is not handed on to the next thread.
unsigned long thread_number() { return static_cast<unsigned long>(syscall(SYS_gettid)); }

/// Counts on the calling thread only.
class PapiReader final : public MetricReader {
 public:
  PapiReader(std::shared_ptr<Papi> papi, std::vector<std::string> events, Warnings& warnings)
      : papi_(std::move(papi)),
        events_(std::move(events)),
        counts_(events_.size()),
        warnings_(warnings) {}

  void read(std::vector<double>& values) override {
    if (const unsigned long caller = thread_number(); caller != owner_) start(caller);
    const int result = is_counting_ ? papi_->read(set_, counts_.data()) : PAPI_ENOTRUN;
    for (const long long count : counts_)
      values.push_back(result == PAPI_OK ? static_cast<double>(count) : kNoReading);
  }

 private:
  void start(unsigned long caller) {
    owner_ = caller;
    set_ = PAPI_NULL;
    int result = papi_->create(&set_);
    for (const std::string& event : events_)
      result = result == PAPI_OK ? papi_->add(set_, event.c_str()) : result;
    if (result == PAPI_OK) result = papi_->start(set_);
    is_counting_ = result == PAPI_OK;
    if (!is_counting_)
      warnings_.warn("papi start", "PAPI cannot count ({}); leaving its metrics out.",
                     papi_->error_text(result));
  }

  std::shared_ptr<Papi> papi_;
  std::vector<std::string> events_;
  std::vector<long long> counts_;
  Warnings& warnings_;
  unsigned long owner_ = 0;
  int set_ = PAPI_NULL;
  bool is_counting_ = false;
};

}  // namespace

std::optional<MetricSource> papi_source(const std::vector<std::string>& events,
                                        Warnings& warnings) {
  const auto papi = std::make_shared<Papi>();
  int trial = PAPI_NULL;
  if (!papi->library.problem().empty() ||
      papi->start_library(PAPI_VER_CURRENT) != PAPI_VER_CURRENT ||
      papi->use_threads(thread_number) != PAPI_OK || papi->create(&trial) != PAPI_OK) {
    warnings.warn("papi", "PAPI does not start; leaving out {}. {}", joined(events, ", "),
                  papi->library.problem());
    return std::nullopt;
  }
  std::vector<std::string> usable;
  std::vector<Measure> measures;
  for (const std::string& event : events) {
    if (const int result = papi->add(trial, event.c_str()); result == PAPI_OK) {
      usable.push_back(event);
      measures.push_back({event, event, Unit::count, Combine::sum, Scope::inclusive, Judge::noisy});
    } else {
      warnings.warn("papi " + event, "PAPI cannot count {} here ({}); leaving it out.",
                    in_quotes(event), papi->error_text(result));
    }
  }
  papi->clear(trial);
  if (usable.empty()) return std::nullopt;
  return MetricSource{
      measures, [=, &warnings] { return std::make_unique<PapiReader>(papi, usable, warnings); },
      false};
}

}  // namespace kp

#else

std::optional<kp::MetricSource> kp::papi_source(const std::vector<std::string>& events,
                                                Warnings& warnings) {
  warnings.warn("papi", "this build has no PAPI (KokkosTools_ENABLE_PAPI); leaving out {}.",
                joined(events, ", "));
  return std::nullopt;
}

#endif
