// The one way in which tools cooperate. A service has a name that ends in its version; a tool
// offers it or looks it up, and works without it.
#pragma once

#include <atomic>
#include <functional>
#include <optional>
#include <string>
#include <string_view>

#include "runtime/base/growing_list.hpp"

namespace kp {

/// Any thread may use it at any time, and a look-up takes no lock. What is offered must last.
class Services {
 public:
  using Function = std::function<int(void* request)>;

  /// Among the tools of this build, a service is a class with a `kName`.
  template <class Service>
  void offer(Service& service) {
    add(Service::kName, &service, nullptr);
  }
  /// The first that was offered, or null.
  template <class Service>
  Service* find() const {
    const Offer* found = offers_.find([](const Offer& it) { return it.is_object(Service::kName); });
    return found != nullptr ? static_cast<Service*>(found->object) : nullptr;
  }
  template <class Service, class Use>
  void for_each(Use use) const {
    offers_.for_each([&](const Offer& it) {
      if (it.is_object(Service::kName)) use(*static_cast<Service*>(it.object));
    });
  }

  /// One that programs and outside tools can reach is a function; see kp_tools.h. False if the
  /// name is taken.
  bool offer(std::string_view name, Function function) {
    if (function_named(name) != nullptr) return false;
    const Offer& ours = add(name, nullptr, std::move(function));
    return function_named(name) == &ours;  // Another thread may have come between.
  }

  /// Nothing if no function has that name.
  std::optional<int> call(std::string_view name, void* request) const {
    const Offer* found = function_named(name);
    return found != nullptr ? std::optional(found->function(request)) : std::nullopt;
  }

  /// For the head: a tool that fails to start takes its offers with it.
  std::size_t count() const { return count_; }

  void withdraw_since(std::size_t earlier_count) {
    offers_.for_each([&](Offer& it) {
      if (it.number >= earlier_count) it.is_withdrawn = true;
    });
  }

 private:
  struct Offer {
    bool is_object(std::string_view wanted) const { return object != nullptr && is(wanted); }
    bool is(std::string_view wanted) const { return name == wanted && !is_withdrawn; }

    std::size_t number;
    std::string name;
    void* object;
    Function function;
    std::atomic<bool> is_withdrawn{false};
  };

  const Offer& add(std::string_view name, void* object, Function function) {
    auto offer = std::make_unique<Offer>();
    offer->number = count_++;
    offer->name = name;
    offer->object = object;
    offer->function = std::move(function);
    return offers_.add(std::move(offer));
  }

  const Offer* function_named(std::string_view name) const {
    return offers_.find([&](const Offer& it) { return it.function && it.is(name); });
  }

  GrowingList<Offer> offers_;
  std::atomic<std::size_t> count_{0};
};

}  // namespace kp
