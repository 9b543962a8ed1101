// Tool state that needs no lock.
#pragma once

#include <functional>
#include <memory>

#include "runtime/base/growing_list.hpp"
#include "runtime/tool/run.hpp"

namespace kp {

/// One T for each thread, made at first use. Make it in the tool's constructor.
template <class T>
class PerThread {
 public:
  using Make = std::function<std::unique_ptr<T>(Thread&)>;

  explicit PerThread(const Run& run)
      : PerThread(run, [](Thread&) { return std::make_unique<T>(); }) {}
  PerThread(const Run& run, Make make)
      : slot_(run.head.take_thread_slot()), make_(std::move(make)) {}

  T& of(Thread& thread) {
    T* found = find(thread);
    return found != nullptr ? *found : add(thread);
  }

  /// Null if the thread has none. For another thread than the caller, needs a pause.
  T* find(const Thread& thread) const {
    return slot_ < thread.tool_data.size() ? static_cast<T*>(thread.tool_data[slot_]) : nullptr;
  }

  /// Needs a pause, except in a crash handler, which has no choice.
  template <class Visit>
  void for_each(Visit visit) const {
    values_.for_each(visit);
  }

 private:
  [[gnu::noinline]] T& add(Thread& thread) {
    if (slot_ >= thread.tool_data.size()) thread.tool_data.resize(slot_ + 1);
    T& value = values_.add(make_(thread));
    thread.tool_data[slot_] = &value;
    return value;
  }

  std::size_t slot_;
  Make make_;
  GrowingList<T> values_;
};

/// One T for each call path of one thread.
template <class T>
class PathVector : public Sheltered {
 public:
  T& operator[](const Path& path) {
    if (path.index >= size_) grow(path.index);
    return values_[path.index];
  }
  const T* find(const Path& path) const {
    return path.index < size_ ? &values_[path.index] : nullptr;
  }

 private:
  [[gnu::noinline]] void grow(std::size_t index) {
    values_.resize(index + index / 2 + 16);
    size_ = values_.size();
  }

  std::size_t size_ = 0;  // Kept apart to spare the hot path a division.
  ShelteredVector<T> values_;
};

/// Text that one thread makes from a frame's names, kept for the next frame of the same path.
class FrameTexts {
 public:
  template <class Make>
  const std::string& of(const Frame& frame, Make make) {
    if (frame.path->is_folded()) return latest_ = make();
    std::string& known = by_path_[*frame.path];
    if (known.empty()) known = make();
    return known;
  }

 private:
  PathVector<std::string> by_path_;
  std::string latest_;
};

/// One T for each call path of each thread.
template <class T>
class PerPath {
 public:
  explicit PerPath(const Run& run) : vectors_(run) {}

  T& of(Thread& thread, const Path& path) { return vectors_.of(thread)[path]; }
  T& of(const Frame& frame) { return of(*frame.thread, *frame.path); }

  /// A default T where there is none yet.
  T value(const Thread& thread, const Path& path) const {
    const PathVector<T>* vector = vectors_.find(thread);
    const T* found = vector != nullptr ? vector->find(path) : nullptr;
    return found != nullptr ? *found : T{};
  }

 private:
  PerThread<PathVector<T>> vectors_;
};

}  // namespace kp
