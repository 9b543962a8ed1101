#include <dlfcn.h>

#include <mutex>

#include "mpi_library.hpp"
#include "runtime/tool/tool.hpp"

namespace kp {
namespace {

/// Opens a frame for each MPI call that the preloaded library hands it.
class MpiProfiler final : public Tool, mpi::Observer, public mpi::Source {
 public:
  static ToolSpec spec() {
    return {"mpi-profiler", "Makes MPI's calls frames that the other tools show"};
  }

  explicit MpiProfiler(const Context& context)
      : Tool(context),
        mpi::Observer{observe},
        preload_(static_cast<mpi::Preload*>(dlsym(RTLD_DEFAULT, mpi::kPreloadSymbol))) {
    if (preload_ != nullptr && preload_->table_size != mpi::kTable.size()) {
      run().warnings.warn(
          "mpi preload",
          "the preloaded libkp_mpi_preload.so is of another build, so MPI is not measured.");
      preload_ = nullptr;
    } else if (preload_ == nullptr && run().process.is_one_of_many()) {
      run().warnings.warn(
          "mpi preload",
          "MPI is not measured, since LD_PRELOAD does not name libkp_mpi_preload.so on this rank.");
    }
    run().services.offer<mpi::Source>(*this);
    if (preload_ != nullptr) preload_->observer = this;
  }

  // A shared MPI that is merely loaded proves nothing: the program may have its own, linked
  // statically.
  bool sees_calls() const override { return has_seen_calls_; }

 private:
  // MPI may be loaded long after Kokkos has started.
  mpi::Library* library() {
    if (!has_seen_calls_.load(std::memory_order_acquire)) {
      std::call_once(first_call_, [&] {
        if (!library_.emplace(*preload_).is_known())
          run().warnings.warn("mpi family",
                              "this MPI is of neither Open MPI's nor MPICH's family; its calls are "
                              "timed, but their bytes are unknown.");
        buffer_listener_ = run().services.find<mpi::BufferListener>();
        has_seen_calls_ = true;
      });
    }
    return library_->is_known() ? &*library_ : nullptr;
  }

  /// Nothing that we do may change the call's result.
  template <class Work>
  void guarded(Work work) {
    try {
      work();
    } catch (const std::exception& error) {
      run().warnings.warn("mpi call", "an MPI call was not measured ({}).", error.what());
    }
  }

  static int observe(Observer& self, mpi::Number number, mpi::Function next,
                     mpi::Arguments& arguments) {
    auto& tool = static_cast<MpiProfiler&>(self);
    const mpi::Call& call = mpi::kTable[static_cast<std::size_t>(number)];
    std::array<std::uint64_t, 8> status{};
    mpi::Library* library = nullptr;
    std::uint64_t id = 0;
    tool.guarded([&] {
      library = tool.library();
      if (library != nullptr) library->keep_status(call, arguments, status.data());
      id = tool.run().head.begin_call(
          call.name, {0, library != nullptr ? library->awaited_rank(call, arguments) : -1});
      if (tool.buffer_listener_ != nullptr && id != 0) {
        tool.buffer_listener_->buffers_given(library != nullptr ? library->buffers(call, arguments)
                                                                : mpi::Buffers{0, 0, true});
      }
    });
    const int result = mpi::invoke(next, arguments);
    tool.guarded([&] {
      Traffic traffic;
      if (library != nullptr && result == 0 && call.payload.rule != mpi::Payload::Rule::none)
        traffic = {library->bytes(call, arguments), library->destination(call, arguments)};
      tool.run().head.end_call(id, traffic);
      if (library != nullptr &&
          (number == mpi::Number::Comm_free || number == mpi::Number::Comm_disconnect))
        library->forget_communicators();
    });
    return result;
  }

  mpi::Preload* preload_;
  std::once_flag first_call_;
  std::optional<mpi::Library> library_;
  mpi::BufferListener* buffer_listener_ = nullptr;
  std::atomic<bool> has_seen_calls_{false};
};

}  // namespace
}  // namespace kp

KP_DEFINE_TOOL(kp::MpiProfiler)
