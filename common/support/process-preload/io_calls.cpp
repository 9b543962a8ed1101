// The C library's functions for files. Each is passed on as it came, and shown to an IoWatcher.
#include <fcntl.h>
#include <sys/types.h>

#include <cerrno>
#include <cstdarg>
#include <cstring>

#include "support/process-preload/next.hpp"

namespace kp {
namespace {

/// `call` returns the function's result, and `bytes_of` makes bytes of that.
template <class Call, class Bytes>
auto watched(IoKind kind, const void* caller, Call call, Bytes bytes_of) {
  IoWatcher* watcher = g_hooks.io_watcher.load(std::memory_order_acquire);
  const IoWatcher::Call begun =
      watcher != nullptr ? watcher->begin(kind, caller) : IoWatcher::Call{};
  const auto result = call();
  if (begun.tally != nullptr) watcher->end(begun, bytes_of(result));
  return result;
}

std::size_t positive(ssize_t result) { return result > 0 ? static_cast<std::size_t>(result) : 0; }
std::size_t length_of(const char* text) { return text != nullptr ? std::strlen(text) : 0; }

bool takes_mode(int flags) { return (flags & O_CREAT) != 0 || (flags & O_TMPFILE) == O_TMPFILE; }

using Stream = void*;
using Text = const char*;
using Size = std::size_t;

// These may be called in a signal handler, where `dlsym` is not safe, so all are looked up at once.
// clang-format off
#define KP_IO_CALLS(X) \
  X(read, read, ssize_t, (int a, void* b, Size c), (a, b, c), positive(it)) \
  X(__read_chk, read, ssize_t, (int a, void* b, Size c, Size d), (a, b, c, d), positive(it)) \
  X(pread, read, ssize_t, (int a, void* b, Size c, off_t d), (a, b, c, d), positive(it)) \
  X(pread64, read, ssize_t, (int a, void* b, Size c, off64_t d), (a, b, c, d), positive(it)) \
  X(readv, read, ssize_t, (int a, void* b, int c), (a, b, c), positive(it)) \
  X(preadv, read, ssize_t, (int a, void* b, int c, off_t d), (a, b, c, d), positive(it)) \
  X(preadv64, read, ssize_t, (int a, void* b, int c, off64_t d), (a, b, c, d), positive(it)) \
  X(fread, read, Size, (void* a, Size b, Size c, Stream d), (a, b, c, d), it * b) \
  X(__fread_chk, read, Size, (void* a, Size b, Size c, Size d, Stream e), (a, b, c, d, e), it * c) \
  X(fgets, read, char*, (char* a, int b, Stream c), (a, b, c), length_of(it)) \
  X(__fgets_chk, read, char*, (char* a, Size b, int c, Stream d), (a, b, c, d), length_of(it)) \
  X(__getdelim, read, ssize_t, (char** a, Size* b, int c, Stream d), (a, b, c, d), positive(it)) \
  X(__isoc99_vfscanf, scan, int, (Stream a, Text b, va_list c), (a, b, c), 0) \
  X(__isoc23_vfscanf, scan, int, (Stream a, Text b, va_list c), (a, b, c), 0) \
  X(write, write, ssize_t, (int a, void* b, Size c), (a, b, c), positive(it)) \
  X(pwrite, write, ssize_t, (int a, void* b, Size c, off_t d), (a, b, c, d), positive(it)) \
  X(pwrite64, write, ssize_t, (int a, void* b, Size c, off64_t d), (a, b, c, d), positive(it)) \
  X(writev, write, ssize_t, (int a, void* b, int c), (a, b, c), positive(it)) \
  X(pwritev, write, ssize_t, (int a, void* b, int c, off_t d), (a, b, c, d), positive(it)) \
  X(pwritev64, write, ssize_t, (int a, void* b, int c, off64_t d), (a, b, c, d), positive(it)) \
  X(fwrite, write, Size, (void* a, Size b, Size c, Stream d), (a, b, c, d), it * b) \
  X(fputs, write, int, (Text a, Stream b), (a, b), it < 0 ? 0 : length_of(a)) \
  X(puts, write, int, (Text a), (a), it < 0 ? 0 : length_of(a) + 1) \
  X(vfprintf, write, int, (Stream a, Text b, va_list c), (a, b, c), positive(it)) \
  X(__vfprintf_chk, write, int, (Stream a, int b, Text c, va_list d), (a, b, c, d), positive(it)) \
  X(vprintf, write, int, (Text a, va_list b), (a, b), positive(it)) \
  X(__vprintf_chk, write, int, (int a, Text b, va_list c), (a, b, c), positive(it)) \
  X(fflush, write, int, (Stream a), (a), 0) \
  X(fsync, sync, int, (int a), (a), 0) \
  X(fdatasync, sync, int, (int a), (a), 0) \
  X(msync, sync, int, (void* a, Size b, int c), (a, b, c), 0) \
  X(fopen, open_and_close, Stream, (Text a, Text b), (a, b), 0) \
  X(fopen64, open_and_close, Stream, (Text a, Text b), (a, b), 0) \
  X(fclose, open_and_close, int, (Stream a), (a), 0) \
  X(close, open_and_close, int, (int a), (a), 0)
// clang-format on

// NOLINTBEGIN(bugprone-macro-parentheses, bugprone-reserved-identifier)
#define KP_DECLARE(name, kind, Result, parameters, ...) \
  Next<Result(*) parameters> next##name{#name};
KP_IO_CALLS(KP_DECLARE)
Next<int (*)(Text, int, ...)> nextopen{"open"};
Next<int (*)(Text, int, ...)> nextopen64{"open64"};

[[gnu::constructor]] void find_io_calls() {
  const int saved = errno;
#define KP_FIND(name, ...) *next##name;
  KP_IO_CALLS(KP_FIND)
  *nextopen, *nextopen64;
  dlerror();  // An older C library lacks some, and the program must not find that message.
  errno = saved;
}

}  // namespace

#define KP_WATCHED(name, kind, arguments, bytes)                                         \
  watched(                                                                               \
      IoKind::kind, __builtin_return_address(0), [&] { return (*next##name)arguments; }, \
      [&]([[maybe_unused]] auto it) -> Size { return bytes; })
#define KP_EXPORT(name, Result, parameters)                              \
  [[gnu::visibility("default")]] Result own##name parameters asm(#name); \
  Result own##name parameters

#define KP_DEFINE(name, kind, Result, parameters, arguments, bytes) \
  KP_EXPORT(name, Result, parameters) { return KP_WATCHED(name, kind, arguments, bytes); }
KP_IO_CALLS(KP_DEFINE)

// A function with a list of arguments goes on as its twin that takes a va_list.
#define KP_DEFINE_LISTED(name, twin, kind, parameters, arguments, bytes) \
  KP_EXPORT(name, int, parameters) {                                     \
    va_list list;                                                        \
    va_start(list, text);                                                \
    const int result = KP_WATCHED(twin, kind, arguments, bytes);         \
    va_end(list);                                                        \
    return result;                                                       \
  }
// clang-format off
KP_DEFINE_LISTED(fprintf, vfprintf, write, (Stream a, Text text, ...), (a, text, list), positive(it))
KP_DEFINE_LISTED(__fprintf_chk, __vfprintf_chk, write, (Stream a, int b, Text text, ...), (a, b, text, list), positive(it))
KP_DEFINE_LISTED(printf, vprintf, write, (Text text, ...), (text, list), positive(it))
KP_DEFINE_LISTED(__printf_chk, __vprintf_chk, write, (int a, Text text, ...), (a, text, list), positive(it))
KP_DEFINE_LISTED(__isoc99_fscanf, __isoc99_vfscanf, scan, (Stream a, Text text, ...), (a, text, list), 0)
KP_DEFINE_LISTED(__isoc23_fscanf, __isoc23_vfscanf, scan, (Stream a, Text text, ...), (a, text, list), 0)
// clang-format on

#define KP_DEFINE_OPEN(name)                                          \
  KP_EXPORT(name, int, (Text path, int flags, ...)) {                 \
    va_list list;                                                     \
    va_start(list, flags);                                            \
    const mode_t mode = takes_mode(flags) ? va_arg(list, mode_t) : 0; \
    va_end(list);                                                     \
    return KP_WATCHED(name, open_and_close, (path, flags, mode), 0);  \
  }
KP_DEFINE_OPEN(open)
KP_DEFINE_OPEN(open64)
// NOLINTEND(bugprone-macro-parentheses, bugprone-reserved-identifier)

}  // namespace kp
