#include "kp/browser.hpp"

#include <fcntl.h>
#include <sys/socket.h>
#include <unistd.h>

#include <array>

namespace kp::test {

bool Browser::is_installed() { return Job().run({"sh", "-c", "command -v chromium"}).status == 0; }

Browser::Browser() {
  std::array<int, 2> ends{};
  if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) != 0)
    throw std::runtime_error("cannot make a socket for the browser");
  socket_ = ends[0];
  const timeval patience{120, 0};
  setsockopt(socket_, SOL_SOCKET, SO_RCVTIMEO, &patience, sizeof patience);

  std::vector<std::string> command = split(
      "chromium --headless --disable-gpu --disable-quic --no-first-run --disable-sync "
      "--disable-background-networking --disable-component-update --remote-debugging-pipe",
      " ");
  if (geteuid() == 0) command.emplace_back("--no-sandbox");
  command.insert(command.end(), {"--user-data-dir=" + settings_.path(), "about:blank"});
  const auto hand_over = [&] {  // It reads descriptor 3, and writes to 4.
    const int above = fcntl(ends[1], F_DUPFD_CLOEXEC, 5);
    dup2(above, 3);
    dup2(above, 4);
  };
  job_ = Job().prepared_by(hand_over).start(command);
  close(ends[1]);

  const Json tab = call("Target.createTarget", {{"url", "about:blank"}}).at("targetId");
  session_ = call("Target.attachToTarget", {{"targetId", tab}, {"flatten", true}}).at("sessionId");
  call("Runtime.enable", Json::object());
  call("Emulation.setFocusEmulationEnabled", {{"enabled", true}});
}

Browser::~Browser() {
  close(socket_);  // That ends it.
  if (job_) job_->finish();
}

void Browser::open(const std::string& address) {
  // Or else an address that differs only in its end would not be loaded.
  call("Page.navigate", {{"url", "about:blank"}});
  call("Page.navigate", {{"url", address}});
  value("document.readyState === 'complete' || new Promise((done) => { onload = () => done(); })");
  value(read(source_file("tests/kp/look_at_page.js")));
}

void Browser::paste(const std::string& address) {
  value("void (pasted = new Promise((done) => addEventListener('hashchange', () => done())))");
  const bool is_new = value("location.href") != address;
  call("Page.navigate", {{"url", address}});
  if (is_new) value("pasted");
}

void Browser::resize(int width) {
  call("Emulation.setDeviceMetricsOverride",
       {{"width", width}, {"height", 900}, {"deviceScaleFactor", 1}, {"mobile", false}});
}

void Browser::click(const std::string& selector, const std::string& text) {
  const Json at = value(formatted("centreOf({}, {})", Json(selector).dump(), Json(text).dump()));
  ASSERT_TRUE(at.is_array()) << "no " << selector << " is shown with the text '" << text << "'";
  for (const char* event : {"mousePressed", "mouseReleased"}) {
    call("Input.dispatchMouseEvent",
         {{"type", event}, {"x", at[0]}, {"y", at[1]}, {"button", "left"}, {"clickCount", 1}});
  }
}

void Browser::press(const std::string& key) {
  // The browser's own answers to a key, such as moving the focus, go by these codes.
  const std::map<std::string, int> codes{{"Tab", 9},      {"Enter", 13},      {"Escape", 27},
                                         {"End", 35},     {"Home", 36},       {"ArrowLeft", 37},
                                         {"ArrowUp", 38}, {"ArrowRight", 39}, {"ArrowDown", 40}};
  const bool is_character = key.size() == 1;
  Json event{{"type", "keyDown"},
             {"key", key},
             {"windowsVirtualKeyCode", is_character ? 0 : codes.at(key)}};
  if (is_character || key == "Enter") event["text"] = is_character ? key : "\r";
  call("Input.dispatchKeyEvent", event);
  event["type"] = "keyUp";
  call("Input.dispatchKeyEvent", event);
}

void Browser::type(const std::string& text) { call("Input.insertText", {{"text", text}}); }

Json Browser::value(const std::string& expression) {
  const Json answer =
      call("Runtime.evaluate",
           {{"expression", expression}, {"returnByValue", true}, {"awaitPromise", true}});
  EXPECT_FALSE(answer.contains("exceptionDetails")) << expression << '\n' << answer["result"];
  return answer["result"].value("value", Json());
}

std::vector<std::string> Browser::texts(const std::string& selector) {
  return value(formatted("all({}).map((it) => it.textContent)", Json(selector).dump()));
}

std::string Browser::text(const std::string& selector) {
  const std::vector<std::string> all = texts(selector);
  return all.empty() ? "" : all[0];
}

Json Browser::call(const std::string& method, Json parameters) {
  Json request{{"id", ++calls_}, {"method", method}, {"params", std::move(parameters)}};
  if (!session_.empty()) request["sessionId"] = session_;
  const std::string bytes = request.dump() + '\0';
  if (send(socket_, bytes.data(), bytes.size(), MSG_NOSIGNAL) != static_cast<ssize_t>(bytes.size()))
    throw std::runtime_error("the browser has gone");
  for (;;) {
    const Json message = receive();
    EXPECT_NE(message.value("method", ""), "Runtime.exceptionThrown") << message;
    if (message.value("id", 0) != calls_) continue;
    if (message.contains("error")) throw std::runtime_error(method + ": " + message.dump());
    return message["result"];
  }
}

Json Browser::receive() {
  while (received_.find('\0') == std::string::npos) {
    std::array<char, 4096> buffer{};
    const ssize_t size = recv(socket_, buffer.data(), buffer.size(), 0);
    if (size <= 0) throw std::runtime_error("the browser does not answer");
    received_.append(buffer.data(), size);
  }
  const std::size_t end = received_.find('\0');
  Json message = Json::parse(received_.substr(0, end));
  received_.erase(0, end + 1);
  return message;
}

}  // namespace kp::test
