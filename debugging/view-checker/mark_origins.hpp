// Where each mark was put, so that it can be named wherever it turns up, also after its View is
// gone.
#pragma once

#include <algorithm>
#include <unordered_map>

#include "views.hpp"

namespace kp::check {

class MarkOrigins {
 public:
  enum class Kind : std::uint8_t { unwritten, stored_nan, before_start, past_end };

  struct Origin {
    Kind kind = Kind::unwritten;
    std::vector<std::pair<std::string, std::function<std::string()>>> views;  ///< Label and place.
    std::string story = {};  ///< Of a stored NaN: who put it there.
    bool is_reported = false;
    bool is_of_floats = false;  ///< Some View with this mark holds floats.

    std::string title() const {
      std::vector<std::string> names;
      names.reserve(views.size());
      for (const auto& [label, find_place] : views)
        names.push_back(name_of_view(label, find_place));
      return names.empty() ? "a View of another process" : "View " + joined(names, " or ");
    }
    /// What was read, in words that follow that verb.
    std::string object() const {
      if (kind == Kind::unwritten)
        return formatted("elements of {} that were never written", title());
      if (kind == Kind::stored_nan) return "a NaN that was stored in " + title();
      return (kind == Kind::past_end ? "past the end of " : "before the start of ") + title();
    }
    bool is_outside() const { return kind >= Kind::before_start; }
  };

  /// Views without a label are told apart by the stack that made them.
  static Mark mark_for(Kind kind, std::string_view label, std::uint64_t maker_stack) {
    return Mark::of_label(label, static_cast<unsigned>(kind) + 4 * maker_stack);
  }

  /// Where two share a mark, the milder kind keeps it, so that none is accused of a stray access.
  Mark add(Kind kind, const View& view) {
    const bool is_unwritten = kind == Kind::unwritten;
    const Mark mark = is_unwritten ? view.mark : mark_for(kind, view.label, view.maker_stack);
    Origin& origin = origins_.try_emplace(mark.id(), Origin{kind, {}}).first->second;
    if (kind < origin.kind) origin = {kind, {}};
    const auto is_known = [&](const auto& it) { return it.first == view.label; };
    if (kind == origin.kind && origin.views.size() < kMostViews &&
        std::none_of(origin.views.begin(), origin.views.end(), is_known))
      origin.views.emplace_back(view.label, is_unwritten ? nullptr : view.find_place);
    return mark;
  }

  /// The mark of stored NaNs stands for those of the kernel in hand.
  void start_stored(Mark mark) {
    Origin& origin = origins_[mark.id()];
    origin = {Kind::stored_nan, {}, {}, origin.is_reported};
  }
  void add_stored(Mark mark, const View& view) {
    Origin& origin = origins_[mark.id()];
    if (origin.views.size() < kMostViews) origin.views.emplace_back(view.label, view.find_place);
    if (origin.story.empty()) origin.story = view.stored_by;
  }

  /// One that was not made here has no Views.
  Origin& of(Mark mark) { return origins_[mark.id()]; }

 private:
  static constexpr std::size_t kMostViews = 3;

  std::unordered_map<std::uint16_t, Origin> origins_;
};

}  // namespace kp::check
