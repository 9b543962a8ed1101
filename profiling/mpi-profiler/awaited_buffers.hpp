// Tells a checker from when to when MPI may write a buffer behind the program's back.
#pragma once

#include <mutex>
#include <unordered_map>
#include <vector>

#include "call_arguments.hpp"
#include "runtime/base/text.hpp"

namespace kp::mpi {

class AwaitedBuffers {
 public:
  explicit AwaitedBuffers(BufferListener& listener) : listener_(listener) {}

  /// For a call that has succeeded.
  void note_call(const Call& call, const Arguments& arguments, const Library& library) {
    const std::string_view name = call.name;
    const auto request = [&](int index) {
      return library.handle_at(arguments[call.arity - 1], index);
    };
    if (call.role == Role::start) {
      for (int i = 0; i < (call.arity == 1 ? 1 : as_int(arguments[0])); ++i) start(request(i));
      return;
    }
    if (name == "MPI_Win_create" || name == "MPI_Win_create_c")
      return listener_.buffer_awaited(arguments[0]);
    const Word buffer = buffers_when_started(call, arguments, library.constants()).received;
    if (call.is_persistent()) {
      const std::lock_guard lock(mutex_);
      persistent_[request(0)] = buffer;
    } else if (buffer == 0) {
      return;
    } else if (starts_with(name, "MPI_I") || starts_with(name, "MPI_Rget") ||
               starts_with(name, "MPI_File_i")) {
      await(request(0), buffer);
    } else if (call.role == Role::one_sided || contains(name, "_begin")) {
      listener_.buffer_awaited(buffer);
    }
  }

  void complete(Word request) {
    std::vector<Word> buffers;
    {
      const std::lock_guard lock(mutex_);
      for (auto [it, end] = open_.equal_range(request); it != end; ++it)
        buffers.push_back(it->second);
      open_.erase(request);
    }
    for (const Word buffer : buffers) listener_.buffer_complete(buffer);
  }

  /// For a request that the program frees. If it is under way, nothing will tell its end.
  void forget(Word request) {
    const std::lock_guard lock(mutex_);
    open_.erase(request);
    persistent_.erase(request);
  }

 private:
  void start(Word request) {
    std::unique_lock lock(mutex_);
    const auto known = persistent_.find(request);
    const Word buffer = known != persistent_.end() ? known->second : 0;
    lock.unlock();
    if (buffer != 0) await(request, buffer);
  }

  void await(Word request, Word buffer) {
    listener_.buffer_awaited(buffer);
    const std::lock_guard lock(mutex_);
    open_.emplace(request, buffer);
  }

  BufferListener& listener_;
  std::mutex mutex_;
  std::unordered_map<Word, Word> persistent_;
  std::unordered_multimap<Word, Word> open_;  // Requests that are complete at once share a handle.
};

}  // namespace kp::mpi
