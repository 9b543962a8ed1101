#include "runtime/io/journal.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <cstdlib>

#include "runtime/base/file.hpp"
#include "runtime/base/text.hpp"

namespace kp {

void Journal::open(const Process& process) {
  const char* path = std::getenv(kJournalVariable);
  std::array<char, 256> target{};
  // On another node the same path may lead to any file of any process.
  if (path == nullptr || readlink(path, target.data(), target.size() - 1) < 0 ||
      !starts_with(target.data(), formatted("/memfd:{} ", process.run))) {
    return;
  }
  path_ = path;
  blank_.pid = process.id;
  blank_.rank = process.is_one_of_many() ? *process.rank : -1;
  process.program().copy(blank_.program.data(), blank_.program.size() - 1);
  note(JournalEntry::Event::started);
}

void Journal::note(JournalEntry::Event event, int value) const {
  if (path_.empty()) return;
  const OwnFile descriptor(path_.c_str(), O_WRONLY | O_APPEND);
  if (descriptor < 0) return;
  JournalEntry entry = blank_;
  entry.event = event;
  entry.value = value;
  const WriteSignalsHeld held;
  write_fully(descriptor, {reinterpret_cast<const char*>(&entry), sizeof(entry)});
}

}  // namespace kp
