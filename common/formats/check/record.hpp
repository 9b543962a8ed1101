// One rank's digests of its Views: the `.kp_record` file.
//
// It is in the machine's byte order, with no padding: a RecordHeader, and then entries that each
// start with a letter.
//   V  A View that has changed: a u64 key, a u64 hash, and the three f64 of its Sums.
//   G  The key of a View that is gone, or that awaits a message.
//   N  A kernel's name: a u16 slot, a u16 length and up to 1,024 bytes.
//   M  The Moment that the entries so far describe: its order as a u64, and its name's slot.
// It ends with three u64, which are the launches, the size up to the third and a checksum of the
// same bytes, and then `KPRECEND`. A run that dies leaves no such end.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "formats/check/element.hpp"
#include "runtime/base/file.hpp"

namespace kp::check {

std::string record_path(const std::string& folder, int rank);

/// Texts are cut to fit.
struct RecordHeader {
  std::array<char, 8> magic;
  std::uint32_t version;
  std::int32_t rank;
  std::int32_t rank_count;
  std::uint16_t hides_low_addresses;
  std::uint16_t ran_on_gpu;
  std::array<char, 72> run;
  std::array<char, 32> launch;
  std::array<char, 64> program;
  std::array<char, 64> build;  ///< Kokkos's release and default device.
};
static_assert(sizeof(RecordHeader) == 256);

template <std::size_t Size>
std::string_view text_in(const std::array<char, Size>& field) {
  const std::string_view whole(field.data(), Size);
  return whole.substr(0, whole.find('\0'));
}

struct Digest {
  std::uint64_t hash = 0;
  Sums sums;
};

/// Just before or just after a launch.
struct Moment {
  std::uint64_t launch = 0;
  bool is_after = false;

  std::uint64_t order() const { return 2 * launch + (is_after ? 1 : 0); }
};

/// Names recur, so a record holds one again only when another has taken its slot.
inline constexpr std::size_t kNameSlots = 1024;
/// What a record keeps of a kernel's name.
inline std::string_view as_recorded(std::string_view name) { return name.substr(0, 1024); }

/// Its calls throw std::runtime_error with the cause.
class RecordWriter {
 public:
  RecordWriter(const std::string& path, RecordHeader header);

  // A moment follows what has changed up to it.
  void add_view(std::uint64_t key, const Digest& digest);
  void drop_view(std::uint64_t key);
  void add_moment(Moment moment, std::string_view kernel);
  void finish(std::uint64_t launches);

 private:
  template <class... Parts>
  void add(char tag, const Parts&... parts);
  void flush();

  OwnFile descriptor_;
  std::string pending_;
  std::uint64_t size_ = 0;
  std::uint64_t checksum_ = 0;
  std::vector<std::string> names_{kNameSlots};
};

/// Reads a record as the run goes, and so holds only the live Views. Its calls throw
/// std::runtime_error with the cause.
class RecordReader {
 public:
  /// Refuses a file that is not a whole record.
  explicit RecordReader(const std::string& path);

  const RecordHeader& header() const { return header_; }
  /// Of the whole recorded run.
  std::uint64_t launches() const { return launches_; }

  /// False if the recorded run took no digest at that moment.
  bool advance_to(Moment moment);
  // These hold once it has returned true.
  const std::string& kernel() const { return names_[name_slot_]; }
  const Digest* find(std::uint64_t key) const;

 private:
  void take(void* to, std::size_t bytes);
  template <class Part>
  Part take();

  OwnFile descriptor_;
  RecordHeader header_{};
  std::uint64_t launches_ = 0;
  std::uint64_t offset_ = 0;  // Of the end of the buffer.
  std::uint64_t end_ = 0;     // Of the entries.
  std::string buffer_;
  std::size_t used_ = 0;
  std::uint64_t order_ = 0;
  std::size_t name_slot_ = 0;
  std::vector<std::string> names_{kNameSlots};
  std::unordered_map<std::uint64_t, Digest> views_;
};

/// Nothing if the file does not start as a record does.
std::optional<RecordHeader> header_of_record(const std::string& path);

}  // namespace kp::check
