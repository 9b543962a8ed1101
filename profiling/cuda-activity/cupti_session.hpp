// CUPTI's callbacks and records: attaches to the program, and detaches again between windows.
#pragma once

#include <set>

#include "activity_queue.hpp"
#include "buffer_pool.hpp"
#include "kernel_resources.hpp"
#include "launch_log.hpp"
#include "migration_log.hpp"
#include "windows.hpp"

namespace kp {

/// There is one in a process, since CUPTI's buffer callbacks carry no context. It must last.
class CuptiSession final : public Attachable {
 public:
  /// `names` are the libraries to try. The others are as for Windows.
  CuptiSession(const Run& run, CudaDriver driver, const std::vector<std::string>& names,
               DeviceDetails& details, double budget, Nanoseconds fixed_length);

  /// Returns what went wrong, if anything did.
  std::string start();
  /// Delivers the records that are complete, or with `is_forced` all.
  void flush(bool is_forced);
  /// For good, with all records delivered.
  void stop();

  /// From now on, the pages of unified memory are followed too.
  void follow_migrations();
  bool follows_migrations() const { return follows_migrations_.load(std::memory_order_relaxed); }

  /// What `thread` launches from now on gets no times. The end returns how many kernels that was.
  void begin_leaving_out(const Thread& thread) { left_out_thread_ = &thread; }
  std::uint64_t end_leaving_out();
  /// Waiting for the device would then break the program's stream capture.
  bool is_capturing() const;

  bool attach() override;
  std::string reason_to_stay() override;
  void drain() override;
  void detach() override;

  const Cupti& cupti() const { return cupti_; }
  const CudaDriver& driver() const { return driver_; }

 private:
  enum class Role : std::uint8_t {
    none,
    launch,
    other_kernel,
    other_work,
    graph_launch,
    graph_use,
    begin_capture,
    end_capture,
    end_context
  };

  static Role role_of(std::string_view function);
  CUptiResult subscribe();
  void enable_migrations();
  void on_call(Role role, const CUpti_CallbackData& call);
  void on_launch(const CUpti_CallbackData& call);
  void on_buffer_full(CUcontext context, std::uint32_t stream, std::uint8_t* buffer,
                      std::size_t used);
  void take(const CUpti_Activity& record, Nanoseconds offset);
  void take_migration(const MigrationRecord& pages, Nanoseconds offset);
  /// Needs `seen_lock_`.
  void note_graph_launch(const LaunchLog::Launch& launch);
  /// Nothing if CUPTI cannot be trusted to tell.
  std::optional<LaunchLog::Launch> launch_of(std::uint32_t call_number, bool is_in_graph);
  template <class Record>
  std::optional<DeviceActivity> publish(const Record& record, DeviceActivity::Type type,
                                        const char* name, std::uint64_t bytes, Nanoseconds offset);
  template <class Action>
  void guarded(Action action);
  void count_dropped(std::size_t records);

  const Run& run_;
  const CudaDriver driver_;
  const bool is_shared_;  // The program had CUPTI loaded before us.
  Cupti cupti_;
  std::uint32_t version_ = 0;
  std::vector<Role> roles_;  // By callback id.
  LaunchLog launches_;
  BufferPool buffers_;
  ActivityQueue queue_;

  std::mutex attachment_;  // For CUPTI's own calls, and the two members below.
  CUpti_SubscriberHandle subscriber_ = nullptr;  // Null while detached.
  bool is_stopped_ = false;
  std::atomic<bool> is_to_finalize_{false};
  std::atomic<bool> follows_migrations_{false};
  std::atomic<bool> uses_graphs_{false};
  std::atomic<int> open_captures_{0};
  std::atomic<const char*> hazard_{nullptr};
  std::atomic<const Thread*> left_out_thread_{nullptr};
  std::atomic<std::uint64_t> left_out_kernels_{0};

  std::atomic<Nanoseconds> migration_cost_{0};

  SpinLock seen_lock_;
  std::set<CUcontext> contexts_;  // Of this window, like the next.
  std::map<const Path*, LaunchLog::Launch> graph_launches_;
  std::uint64_t window_ = 1;
  std::unordered_map<CUfunction, std::uint64_t> latest_windows_;

 public:
  DeviceSource source;
  Windows windows;
  KernelResourceLog kernels;
  MigrationLog migrations;
};

}  // namespace kp
