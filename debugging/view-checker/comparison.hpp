// Keeps a record of the Views, or finds the first difference from one.
#pragma once

#include <deque>
#include <map>
#include <memory>
#include <optional>
#include <set>
#include <string>

#include "views.hpp"

namespace kp::check {

class Comparison {
 public:
  Comparison(const Run& run, Views& views, const Steps& steps, FaultLog& log);

  /// False without a record, and after the first difference.
  bool is_on() const { return is_on_; }
  void note_metadata(const std::string& key, const std::string& value);
  void enrol(View& view);
  void drop(const View& view);
  /// For a look at all Views, before or after a launch. `scanned` have fresh hashes.
  void take(const ViewList& scanned, const Look& look);
  /// `is_whole` if the program came to Kokkos::finalize.
  void finish(bool is_whole);

 private:
  /// Views that share a label are told apart by the lowest number that no live one has.
  struct Ordinals {
    std::uint32_t next = 0;
    std::set<std::uint32_t> free;
  };

  template <class Work>
  void guarded(Work work);
  void open();
  void update_digests(const ViewList& views, bool wants_sums);
  bool follows_record(const Look& look, const std::string& kernel);
  bool differs(const View& view, const Digest& recorded) const;
  void compare(const ViewList& views, const Look& look);
  void report_difference(const ViewList& different, const ViewList& earlier, const Look& look);
  void describe_sums(View& view, Fault& fault);
  void report_sequence(Fault fault);

  const Run& run_;
  Views& views_;
  const Steps& steps_;
  FaultLog& log_;
  const std::optional<double> tolerance_;
  const double noise_;
  std::string path_;
  bool is_recording_ = false;
  bool is_on_ = false;

  std::string release_;
  std::string device_;
  RecordHeader own_{};
  std::unique_ptr<RecordWriter> writer_;
  std::unique_ptr<RecordReader> reader_;
  std::map<std::uint64_t, Ordinals> ordinals_;
  std::uint64_t latest_match_ = 0;  // The launch.
  std::deque<Step> reductions_;     // The latest, and scans.
  bool has_compared_ = false;       // Or recorded.
};

}  // namespace kp::check
