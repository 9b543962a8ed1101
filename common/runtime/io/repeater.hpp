#pragma once

#include <future>

#include "runtime/io/background_thread.hpp"

namespace kp {

/// Does some work again and again on a background thread, until it is stopped.
class Repeater {
 public:
  template <class Duration, class Work>
  void start(Warnings& warnings, Duration pause, Work work) {
    thread_ = background_thread(warnings, [this, pause, work] {
      while (stopped_.wait_for(pause) == std::future_status::timeout) work();
    });
  }

  bool is_running() const { return thread_.joinable(); }

  /// Returns once the work under way is done.
  void stop() {
    stop_.set_value();
    thread_.join();
  }

 private:
  std::promise<void> stop_;
  std::future<void> stopped_ = stop_.get_future();
  std::thread thread_;
};

}  // namespace kp
