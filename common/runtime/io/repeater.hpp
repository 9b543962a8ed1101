#pragma once

#include <condition_variable>
#include <mutex>

#include "runtime/io/background_thread.hpp"

namespace kp {

/// Does some work again and again on a background thread, until it is stopped.
class Repeater {
 public:
  template <class Duration, class Work>
  void start(Warnings& warnings, Duration pause, Work work) {
    thread_ = background_thread(warnings, [this, pause, work] {
      while (!is_stopped_within(pause)) work();
    });
  }

  bool is_running() const { return thread_.joinable(); }

  /// Returns once the work under way is done.
  void stop() {
    {
      const std::lock_guard lock(mutex_);
      is_stopping_ = true;
    }
    stop_requested_.notify_one();
    thread_.join();
  }

 private:
  template <class Duration>
  bool is_stopped_within(Duration pause) {
    std::unique_lock lock(mutex_);
    return stop_requested_.wait_for(lock, pause, [this] { return is_stopping_; });
  }

  std::mutex mutex_;
  std::condition_variable stop_requested_;
  bool is_stopping_ = false;
  std::thread thread_;
};

}  // namespace kp
