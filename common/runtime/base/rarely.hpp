#pragma once

/// Marks a test on the hot path, so that the compiler moves what it guards out of the way. The hint
/// does not survive a function.
#define KP_RARELY(condition) (__builtin_expect(static_cast<long>(condition), 0) != 0)
