#include "runtime/io/output.hpp"

#include <algorithm>
#include <cerrno>
#include <filesystem>
#include <iostream>

#include "runtime/base/file.hpp"

namespace kp {

void Output::configure(const Settings& settings, const Process& process) {
  stem_ = process.file_stem();
  first_thread_ = pthread_self();
  ranks_ = parse_rank_list(settings.text(kRanks)).value_or(ranks_);
  set_rank(process.rank.value_or(0));
  if (muted_) warnings_.mute();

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
  if (flush) {
    error = write_to(stdout, text);
  } else if (std::fwrite(text.data(), 1, text.size(), stdout) != text.size()) {
    error = errno;
  }
  if (error != 0) warn_unwritten("standard output", error);
}

void Output::print_to_cout(std::string_view text) const {
  if (cout_avoided_) return print(text, true);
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
  const std::filesystem::path path = std::filesystem::path(folder_) / name;
  std::error_code reported_by_the_write;
  std::filesystem::create_directories(path.parent_path(), reported_by_the_write);
  return path.string();
}

bool Output::write_file(const std::string& name, std::string_view content,
                        std::string_view summary) const {
  if (muted_) return false;
  const std::string path = path_of(name);
  const int error = replace_file(path, content);
  if (error != 0) {
    warn_unwritten(path, error);
    write_to(stderr, summary);
  }
  return error == 0;
}

void Output::warn_unwritten(const std::string& path, int error) const {
  warnings_.warn(formatted("write error {}", error),
                 "cannot write {}: {}; the run goes on, and summaries go to stderr.",
                 printable(path), error_text(error));
}

}  // namespace kp
