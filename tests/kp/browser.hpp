// Headless Chromium, driven through its DevTools pipe, so that keys and clicks are real ones.
#pragma once

#include <optional>

#include "support/testing.hpp"

namespace kp::test {

/// An error in the page's script fails the test, and so does a click on what is not shown.
class Browser {
 public:
  static bool is_installed();

  Browser();
  Browser(const Browser&) = delete;
  Browser& operator=(const Browser&) = delete;
  ~Browser();

  /// Loads it afresh, with look_at_page.js.
  void open(const std::string& address);
  /// As when it is pasted into the address bar of the open page.
  void paste(const std::string& address);
  void resize(int width);

  /// The first element that `selector` finds and that holds `text`.
  void click(const std::string& selector, const std::string& text = "");
  /// A character, or a name such as `Tab` or `ArrowDown`.
  void press(const std::string& key);
  void type(const std::string& text);

  /// Of a JavaScript expression, or of the promise that it gives.
  Json value(const std::string& expression);
  std::vector<std::string> texts(const std::string& selector);
  /// Of the first; empty if there is none.
  std::string text(const std::string& selector);
  bool has(const std::string& selector) { return !texts(selector).empty(); }

 private:
  Json call(const std::string& method, Json parameters);
  Json receive();

  Folder settings_;
  int socket_ = -1;
  std::optional<RunningJob> job_;
  std::string received_;
  std::string session_;
  int calls_ = 0;
};

}  // namespace kp::test
