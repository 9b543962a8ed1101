#pragma once

#include <algorithm>
#include <vector>

namespace kp {

/// Items of equal size keep their order.
template <class T, class Size>
void sort_largest_first(std::vector<T>& items, Size size) {
  std::stable_sort(items.begin(), items.end(),
                   [&](const T& a, const T& b) { return size(a) > size(b); });
}

}  // namespace kp
