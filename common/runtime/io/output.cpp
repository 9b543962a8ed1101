#include "runtime/io/output.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <filesystem>
#include <iostream>

#include "runtime/base/file.hpp"

namespace kp {
namespace {

/// Returns 0 or the `errno` value.
int create_new_file(const std::string& path) {
  const int descriptor = open_own_file(path.c_str(), O_WRONLY | O_CREAT | O_EXCL);
  return descriptor < 0 ? errno : close(descriptor);
}

}  // namespace

void Output::configure(const Settings& settings, const Process& process) {
  stem_ = process.file_stem();
  first_thread_ = pthread_self();
  ranks_ = parse_rank_list(settings.text(kRanks)).value_or(ranks_);
  set_rank(process.rank.value_or(0));
  if (muted_) warnings_.mute();
  if (process.is_one_of_many()) warnings_.name_rank(*process.rank);

  std::string folder = settings.text(kOutputDir);
  const char* home = std::getenv("HOME");
  if (starts_with(folder, "~/") && home != nullptr) folder.replace(0, 1, home);
  // Made absolute now, since the program may change its directory.
  std::error_code ignored;
  const std::filesystem::path here = std::filesystem::current_path(ignored);
  folder_ = (folder.empty() ? here : here / folder).string();
}

void Output::set_rank(int rank) {
  muted_ = !ranks_.empty() && std::none_of(ranks_.begin(), ranks_.end(), [&](const auto& range) {
    return range.first <= rank && rank <= range.second;
  });
}

// After `sync_with_stdio(false)` std::cout is unsafe to share, so only one thread touches it.
bool Output::cout_has_its_own_buffer() const {
  return !std::ios_base::sync_with_stdio() && pthread_equal(pthread_self(), first_thread_) != 0 &&
         !cout_avoided_;
}

void Output::print(std::string_view text, bool flush) const {
  if (muted_) return;
  if (cout_has_its_own_buffer()) {
    if (std::streambuf* buffer = std::cout.rdbuf()) buffer->pubsync();
    flush = true;
  }
  int error = 0;
  if (flush || !was_inherited(STDOUT_FILENO)) {
    error = write_to(stdout, text);
  } else {
    count_as_written(text.size());
    if (std::fwrite(text.data(), 1, text.size(), stdout) != text.size()) error = errno;
  }
  if (error != 0) warn_unwritten("standard output", error);
}

void Output::print_to_cout(std::string_view text) const {
  if (cout_avoided_ || !was_inherited(STDOUT_FILENO)) return print(text, true);
  // Programs silence a rank by putting its std::cout in a failed state.
  if (muted_ || !std::cout.good()) return;
  const WriteSignalsHeld held;
  std::streambuf& buffer = *std::cout.rdbuf();  // Below the stream, whose flags stay untouched.
  const auto size = static_cast<std::streamsize>(text.size());
  if (buffer.sputn(text.data(), size) != size || buffer.pubsync() != 0) {
    warn_unwritten("standard output", errno);
    write_to(stderr, text);
  }
}

std::string Output::path_of(const std::string& name) const {
  const std::lock_guard lock(claims_mutex_);
  const auto claimed = claimed_.find(name);
  const std::filesystem::path path =
      std::filesystem::path(folder_) / (claimed != claimed_.end() ? claimed->second : name);
  std::error_code reported_by_the_write;
  std::filesystem::create_directories(path.parent_path(), reported_by_the_write);
  return path.string();
}

int Output::with_own_path(const std::string& name,
                          const std::function<int(const std::string&)>& fill) const {
  const std::string wanted = path_of(name);
  std::unique_lock lock(claims_mutex_);
  if (!starts_with(name, stem_) || claimed_.count(name) != 0) {
    lock.unlock();
    return fill(wanted);
  }
  for (int attempt = 1;; ++attempt) {
    const std::string own =
        attempt == 1 ? name : formatted("{}_{}{}", stem_, attempt, name.substr(stem_.size()));
    const std::string path = std::filesystem::path(folder_) / own;
    // Ranks in containers may share a pid and end together, so looking alone would not do.
    const std::string guard = path + ".tmp";
    if (create_new_file(guard) == EEXIST) continue;
    std::error_code counts_as_free;
    const bool is_free = !std::filesystem::is_regular_file(path, counts_as_free);
    const int error = is_free ? fill(path) : 0;
    unlink(guard.c_str());
    if (!is_free) continue;
    if (error == 0) claimed_[name] = own;
    return error;
  }
}

std::string Output::claim(const std::string& name) const {
  with_own_path(name, create_new_file);  // A failure shows when the file is opened.
  return path_of(name);
}

void Output::remove_file(const std::string& name) const {
  const std::string path = path_of(name);
  const std::lock_guard lock(claims_mutex_);
  if (claimed_.erase(name) != 0) unlink(path.c_str());
}

bool Output::write_file(const std::string& name, std::string_view content,
                        std::string_view summary) const {
  if (muted_) return false;
  const int error =
      with_own_path(name, [&](const std::string& path) { return replace_file(path, content); });
  if (error != 0) {
    warn_unwritten(path_of(name), error);
    write_to(stderr, summary);
  }
  return error == 0;
}

void Output::warn_unwritten(const std::string& path, int error) const {
  if (!has_failed_.exchange(true)) journal_.note(JournalEntry::Event::unwritten, error);
  warnings_.warn(formatted("write error {}", error),
                 "cannot write {}: {}; the run goes on, and summaries go to stderr.",
                 printable(path), error_text(error));
}

}  // namespace kp
