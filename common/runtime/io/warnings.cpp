#include "runtime/io/warnings.hpp"

#include "runtime/base/file.hpp"

namespace kp {

std::string describe_exception() {
  if (!std::current_exception()) throw;
  try {
    throw;
  } catch (const std::exception& error) {
    return printable(error.what());
  } catch (...) {
    return "an unknown exception";
  }
}

void Warnings::mute() {
  const std::lock_guard lock(mutex_);
  muted_ = true;
}

void Warnings::name_rank(int rank) {
  const std::lock_guard lock(mutex_);
  origin_ = formatted("rank {}: ", rank);
}

std::vector<Warnings::Entry> Warnings::entries() const {
  const std::lock_guard lock(mutex_);
  return entries_;
}

void Warnings::add(std::string_view topic, fmt::string_view pattern, fmt::format_args arguments) {
  const std::lock_guard lock(mutex_);
  for (Entry& entry : entries_) {
    if (entry.topic == topic) {
      ++entry.count;
      return;
    }
  }
  std::string text;
  append_formatted(text, pattern, arguments);
  if (!muted_) write_to(stderr, "KokkosP: warning: " + origin_ + text + '\n');
  entries_.push_back({std::string(topic), std::move(text), 1});
}

}  // namespace kp
