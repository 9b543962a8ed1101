#include "runtime/tool/services.hpp"

namespace kp {

const Services::Offer& Services::add(std::string_view name, void* object, Function function) {
  auto offer = std::make_unique<Offer>();
  offer->number = count_++;
  offer->name = name;
  offer->object = object;
  offer->function = std::move(function);
  return offers_.add(std::move(offer));
}

const Services::Offer* Services::function_named(std::string_view name) const {
  return offers_.find([&](const Offer& it) { return it.function && it.is(name); });
}

bool Services::offer(std::string_view name, Function function) {
  if (function_named(name) != nullptr) return false;
  const Offer& ours = add(name, nullptr, std::move(function));
  return function_named(name) == &ours;  // Another thread may have come between.
}

std::optional<int> Services::call(std::string_view name, void* request) const {
  const Offer* found = function_named(name);
  return found != nullptr ? std::optional(found->function(request)) : std::nullopt;
}

void Services::withdraw_since(std::size_t earlier_count) {
  offers_.for_each([&](Offer& it) {
    if (it.number >= earlier_count) it.is_withdrawn = true;
  });
}

}  // namespace kp
