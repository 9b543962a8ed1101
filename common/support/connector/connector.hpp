// What the connectors to other profilers share. Each adds only its vendor's calls.
#pragma once

#include <map>
#include <mutex>
#include <string>

#include "runtime/io/output.hpp"
#include "runtime/kokkos/names.hpp"
#include "runtime/tool/per_thread.hpp"
#include "runtime/tool/tool.hpp"

namespace kp {

class Connector : public Tool {
 public:
  void report(const Report& report) override {
    if (!report.is_last()) return;
    // At exit, and while a signal is held back, the vendor's library may not be fit to call.
    if (report.occasion == Occasion::finalize) finish();
    output().print(before_farewell_ + banner("Finalization of " + farewell_ + ". Complete."), true);
  }

  void prepare_report(Occasion occasion) override {
    if (occasion == Occasion::exit) vendor_is_gone_ = true;
  }

 protected:
  Connector(const Context& context, const std::string& greeting, std::string farewell,
            std::string before_farewell = {})
      : Tool(context),
        farewell_(std::move(farewell)),
        before_farewell_(std::move(before_farewell)),
        names_(run()) {
    output().print(banner(greeting + ' ' + sequence_note()));
  }

  virtual void finish() {}

  /// Vendors keep a stack for each thread, which no other thread can close.
  bool can_close(const Frame& frame) const { return !vendor_is_gone_ && frame.thread->is_caller(); }
  bool vendor_is_gone() const { return vendor_is_gone_; }

  /// A kernel's readable name, a region's label, or what a copy copies.
  const std::string& name_for(const Frame& frame) {
    return names_.of(*frame.thread).of(frame, [&] { return name_of_path(*frame.named); });
  }
  std::string name_of_path(const Path& path) const {
    return readable_name(path, run().facts.has_mangled_names, CopyNaming::range);
  }

 private:
  std::string farewell_;
  std::string before_farewell_;
  PerThread<FrameTexts> names_;
  std::atomic<bool> vendor_is_gone_{false};
};

/// Shows everything: kernels, regions and copies as nested ranges, fences and sections as ranges
/// with ids, and marks.
class RangeConnector : public Connector {
 public:
  void begin(const Frame& frame) override {
    if (frame.kind() != Kind::fence) return push(frame.kind(), name_for(frame).c_str());
    fences_.of(frame) = start(Kind::fence, frame.named->text);
  }

  void end(const Frame& frame) override {
    if (!can_close(frame)) return;
    frame.kind() == Kind::fence ? stop(fences_.of(frame)) : pop();
  }

  void instant(const Frame& frame) override { mark(frame.named->text); }

  void section(const Section& section, SectionStep step) override {
    if (step == SectionStep::start)
      sections_[section.id] = start(Kind::section, section.label.c_str());
    if (step == SectionStep::stop && !vendor_is_gone())
      stop(sections_.extract(section.id).mapped());
  }

 protected:
  using Connector::Connector;

  /// For the constructor, once the vendor's calls work.
  void connect() {
    wants.events = kKernels | kRegions | kCopies | kFences | kSections | kMarks;
    mark("Kokkos::Initialization Complete");
  }
  void finish() override {
    if (wants.events != 0) mark("Kokkos::Finalization Complete");
  }

  virtual void push(Kind kind, const char* name) = 0;
  virtual void pop() = 0;
  virtual std::uint64_t start(Kind kind, const char* name) = 0;
  virtual void stop(std::uint64_t range) = 0;
  virtual void mark(const char* name) = 0;

 private:
  PerPath<std::uint64_t> fences_{run()};
  std::map<std::uint32_t, std::uint64_t> sections_;
};

/// Shows only kernels, each label in a vendor's domain of its own, and can confine the profiler's
/// collection to them.
template <class Domain>
class DomainConnector : public Connector {
 public:
  void begin(const Frame& frame) override {
    Domain& domain = domains_.of(frame);
    const std::lock_guard lock(mutex_);
    if (domain == nullptr) {
      constexpr std::array<const char*, 4> kPrefixes{"ParallelFor.", "ParallelReduce.",
                                                     "ParallelScan.", "Single."};
      domain = make_domain(kPrefixes.at(index_of(frame.kind())) + name_of_path(*frame.path));
    }
    if (running_++ == 0) collect(true);
    enter(domain, frame);
  }

  void end(const Frame& frame) override {
    if (!can_close(frame)) return;
    const std::lock_guard lock(mutex_);
    leave(domains_.of(frame), frame);
    if (--running_ == 0) collect(false);
  }

 protected:
  using Connector::Connector;

  /// For the constructor, if the profiler is there.
  void connect() { wants.events = wants.fenced = kKernels; }

  /// The same name must give the same domain.
  virtual Domain make_domain(const std::string& name) = 0;
  virtual void enter(Domain domain, const Frame& kernel) = 0;
  virtual void leave(Domain domain, const Frame& kernel) = 0;
  virtual void collect(bool /*on*/) {}

 private:
  PerPath<Domain> domains_{run()};
  std::mutex mutex_;
  int running_ = 0;
};

}  // namespace kp
