#include "end_record.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <cmath>
#include <cstdio>

#include "formats/profile/profile_json.hpp"
#include "runtime/base/digits.hpp"
#include "runtime/io/launcher.hpp"

namespace kp {
namespace {

/// JSON from a buffer on the stack. In its strings, each character stands for one byte.
class RawJson {
 public:
  explicit RawJson(int file) : file_(file) {}

  RawJson& put(std::string_view text) {
    for (const char letter : text) {
      if (used_ == bytes_.size()) flush();
      bytes_[used_++] = letter;
    }
    return *this;
  }

  RawJson& escaped(std::string_view bytes) {
    constexpr std::string_view kDigits = "0123456789abcdef";
    for (const char& letter : bytes) {
      const auto byte = static_cast<unsigned char>(letter);
      if (byte >= ' ' && byte < 0x7f && letter != '"' && letter != '\\') {
        put({&letter, 1});
      } else {
        put("\\u00").put(kDigits.substr(byte / 16, 1)).put(kDigits.substr(byte % 16, 1));
      }
    }
    return *this;
  }

  /// Starts the next item of an array, or with a key, of an object.
  RawJson& item(std::string_view key = {}) {
    if (!std::exchange(is_first_, false)) put(",");
    return key.empty() ? *this : put("\"").put(key).put("\":");
  }
  RawJson& text(std::string_view key, std::string_view value) {
    return item(key).put("\"").escaped(value).put("\"");
  }
  template <class Integer>
  RawJson& number(std::string_view key, Integer value) {
    std::array<char, Cursor::kNumberRoom> digits{};
    const char* end = Cursor(digits.data()).number(std::max<Integer>(value, 0)).at();
    return item(key).put({digits.data(), static_cast<std::size_t>(end - digits.data())});
  }
  /// `brackets` are the two that go round what `fill` writes.
  template <class Fill>
  void nest(std::string_view key, std::string_view brackets, Fill fill) {
    item(key).put(brackets.substr(0, 1));
    is_first_ = true;
    fill();
    put(brackets.substr(1));
    is_first_ = false;
  }

  /// False if anything was lost.
  bool flush() {
    is_whole_ = is_whole_ && write_fully(file_, {bytes_.data(), used_}) == 0;
    used_ = 0;
    return is_whole_;
  }

 private:
  int file_;
  std::array<char, 4096> bytes_{};
  std::size_t used_ = 0;
  bool is_first_ = true;
  bool is_whole_ = true;
};

void write_place(RawJson& json, const Thread* thread, const Path* path) {
  if (path != nullptr) json.number("thread", thread->index).number("path", path->index);
}

void write_fate(RawJson& json, const Run& run) {
  const Fate& fate = run.facts.fate;
  json.number("rank", run.process.rank.value_or(0));
  json.number("rank_count", run.process.rank_count.value_or(1));
  json.number("process_peak_bytes", peak_resident_bytes());
  json.text("cause", name_of(fate.cause.value_or(Cause::killed)));
  json.number("signal", fate.signal).number("status", static_cast<unsigned>(fate.status));
  json.number("time", fate.time - run.start).text("exception", fate.exception_type);
  write_place(json, fate.thread, fate.place);
  json.nest("stack", "[]", [&] {
    for (std::size_t i = 0; i < fate.depth; ++i) json.number({}, fate.stack[i]);
  });
  json.item("maps").put("\"");
  const int maps = open_own_file("/proc/self/maps", O_RDONLY);
  std::array<char, 1024> part{};
  for (ssize_t size = 0; (size = read(maps, part.data(), part.size())) > 0;)
    json.escaped({part.data(), static_cast<std::size_t>(size)});
  close(maps);
  json.put("\"");
}

void write_path(RawJson& json, const Path& path, const PathTimes& times, std::uint64_t bytes) {
  json.number("parent", path.parent->index).text("kind", name_of(path.kind));
  json.text("label", path.label()).number("detail", path.detail);
  json.number("calls", path.calls).number("bytes", bytes).number("timed", times.count);
  if (times.count == 0) return;
  json.number("total", times.total).number("min", times.min).number("max", times.max);
  json.number("root_of_squares", std::llround(std::sqrt(times.later_squares)));
  if (const std::uint64_t untimed = untimed_calls(path, times); untimed > 0) {
    json.number("untimed", path.sample->time_of(untimed));
    json.number("untimed_margin", path.sample->margin_of(untimed));
  }
  if (times.warm_up[0] != PathTimes::kNotTimed) json.number("first", times.warm_up[0]);
  if (times.warm_up[1] != PathTimes::kNotTimed) json.number("second", times.warm_up[1]);
}

void write_paths(RawJson& json, const Thread& thread, const CallTimes& times, Nanoseconds time) {
  const Frame* open = thread.stack.begin();  // Outer frames have the lower path index.
  for (const Path& path : thread.paths.all()) {
    if (path.parent == nullptr) continue;
    const bool is_open = open != thread.stack.end() && open->path == &path;
    const PathTimes so_far = times.until(time, thread, path, is_open ? open++ : nullptr);
    json.nest({}, "{}",
              [&] { write_path(json, path, so_far, path.bytes + times.bytes_of(thread, path)); });
  }
}

void write_space(RawJson& json, const MemorySpace& space, Nanoseconds start) {
  json.text("name", space.name).number("peak", space.usage.peak);
  json.number("peak_time", space.usage.peak_time - start);
  json.nest("live", "[]", [&] {
    space.blocks.for_each([&](const Block& block) {
      json.nest({}, "{}", [&] {
        write_place(json.number("bytes", block.bytes), block.site.thread, block.site.path);
      });
    });
  });
}

}  // namespace

EndRecord::EndRecord(const Run& run, const CallTimes& times, const Profile& heading)
    : run_(run),
      times_(times),
      heading_(to_json(heading)),
      // Process ids repeat, and a dying process cannot look for a free name.
      path_(
          run.output.path_of(run.output.file_name(formatted("-{}{}", unique_name(), kEndSuffix)))),
      draft_(path_ + ".tmp") {}

void EndRecord::write(Timing timing, Withheld withheld) const {
  const Fate& fate = run_.facts.fate;
  const bool has_reported = !run_.facts.is_under_way;
  if (has_reported && !is_crash(fate.cause) && !is_by_mpi(fate.cause)) return;
  const WriteSignalsHeld held;
  const int file = open_own_file(draft_.c_str(), O_WRONLY | O_CREAT | O_TRUNC);
  if (file < 0) return;
  RawJson json(file);
  json.nest({}, "{}", [&] {
    json.text("format", kEndFormat.name).number("version", kEndFormat.version);
    json.item("heading").put(heading_);
    json.text("timing", name_of(timing));
    if (withheld.fences) json.number("fences_withheld", 1);
    if (withheld.kernels) json.number("kernels_withheld", 1);
    write_fate(json, run_);
    if (has_reported) return;
    json.nest("threads", "[]", [&] {
      run_.threads.for_each([&](const Thread& thread) {
        json.nest({}, "[]", [&] { write_paths(json, thread, times_, fate.time); });
      });
    });
    json.nest("spaces", "[]", [&] {
      run_.memory.for_each([&](const MemorySpace& space) {
        json.nest({}, "{}", [&] { write_space(json, space, run_.start); });
      });
    });
  });
  const bool is_whole = json.put("\n").flush();
  written_ = fate.time;
  if (close(file) != 0 || !is_whole || std::rename(draft_.c_str(), path_.c_str()) != 0)
    unlink(draft_.c_str());
}

void EndRecord::remove_if_before(Nanoseconds time) const {
  if (written_ > time) return;
  written_ = kNever;
  unlink(path_.c_str());
}

}  // namespace kp
