// Arithmetic on a quiet NaN leaves no trace. So for the time of one kernel, the NaNs that the
// program has stored become marks; afterwards each that was not computed with is a NaN again.
#pragma once

#include "arithmetic.hpp"
#include "mark_origins.hpp"

namespace kp::check {

class StoredNans {
 public:
  /// The host's functions, such as `fmin`, must be kept from telling a mark from a NaN.
  StoredNans(Views& views, MarkOrigins& origins, bool may_mark_host, bool may_mark_gpu)
      : views_(views),
        origins_(origins),
        may_mark_host_(may_mark_host),
        may_mark_gpu_(may_mark_gpu) {}

  bool can_follow(const View& view) const {
    const Element element = view.scan.element;
    return is_floating(element) && (view.stored_nan & ~sign_of(element)) == constant_nan(element) &&
           (view.home == Home::host ? may_mark_host_ : may_mark_gpu_);
  }
  /// Until `restore`, every look must scan all Views.
  bool are_marked() const { return are_marked_; }

  /// Just before a kernel, for Views that have just been scanned.
  void mark(const ViewList& scanned, bool is_gpu_kernel) {
    for (View* view : scanned) {
      // Where the program traps on invalid operations, a test for a NaN would end it.
      if (view->stored_nan == 0 || !can_follow(*view) || view->awaited_messages > 0 ||
          (view->home == Home::host) == is_gpu_kernel || (fegetexcept() & FE_INVALID) != 0)
        continue;
      const Element element = view->scan.element;
      if (!std::exchange(are_marked_, true)) {
        for (const Element each : {Element::float64, Element::float32})
          origins_.start_stored(mark_of(each));
      }
      origins_.add_stored(mark_of(element), *view);
      views_.memory_of(*view).exchange(
          view->scan.span, element == Element::float32, view->stored_nan,
          bits_of_mark(element) | (view->stored_nan & sign_of(element)));
    }
  }

  /// For all Views, just after their scan, which this brings up to date.
  void restore(const ViewList& scanned) {
    are_marked_ = false;
    for (View* view : scanned) {
      const Signs signs = view->scan.signs;
      const Element element = view->scan.element;
      // In a struct or a buffer of bytes, no scan shows a mark that was only copied.
      if (element == Element::unknown)
        put_back(*view, Element::float64, bits_of_mark(Element::float64));
      if (!is_floating(element) || (signs & (kMovedMark | kUsedMark)) == 0) continue;
      if ((signs & kMovedMark) != 0) put_back(*view, element, bits_of_mark(element));
      if ((signs & kUsedMark) != 0) put_back(*view, element, bits_of_converted_mark(element));
      if (views_.scan({view}, {}).empty() || (signs & kNan) != 0) continue;
      // Whatever NaN it holds now was put there just above, and needs no search.
      const bool has_nan = (view->scan.signs & kNan) != 0;
      if (has_nan && view->stored_nan == 0) view->stored_nan = constant_nan(element);
      view->has_only_stored_nans = has_nan;
    }
  }

 private:
  /// Each width has its own, so that a conversion can be told from arithmetic.
  static Mark mark_of(Element element) {
    return Mark::of_label("a stored NaN", 1 + static_cast<unsigned>(element));
  }
  static std::uint64_t bits_of_mark(Element element) {
    return element == Element::float32 ? mark_of(element).as_float() : mark_of(element).as_double();
  }
  static std::uint64_t bits_of_converted_mark(Element to) {
    return to == Element::float32 ? mark_of(Element::float64).as_narrowed()
                                  : mark_of(Element::float32).as_widened();
  }

  void put_back(const View& view, Element element, std::uint64_t bits) {
    for (const std::uint64_t sign : {std::uint64_t{0}, sign_of(element)}) {
      views_.memory_of(view).exchange(view.scan.span, element == Element::float32, bits | sign,
                                      constant_nan(element) | sign);
    }
  }

  Views& views_;
  MarkOrigins& origins_;
  const bool may_mark_host_;
  const bool may_mark_gpu_;
  bool are_marked_ = false;
};

}  // namespace kp::check
