#include "cuda_kernels.hpp"

#include "runtime/base/text.hpp"

namespace kp::check {
namespace {

// The driver's compiler inlines no function, so what is done for each word is pasted in.

/// Makes `%least` 0 if a screen holds for a half of the word.
constexpr std::string_view kScreenPtx = R"(
  mov.b64 %bits, %w#;
  and.b64 %part, %bits, %mask0;
  xor.b64 %part, %part, %value0;
  mov.b64 {%low, %high}, %part;
  min.u32 %low, %low, %high;
  min.u32 %least, %least, %low;
  and.b64 %part, %bits, %mask1;
  xor.b64 %part, %part, %value1;
  mov.b64 {%low, %high}, %part;
  min.u32 %low, %low, %high;
  min.u32 %least, %least, %low;
)";

/// Adds the word to `%hash`, and moves `%place` on by 256 words.
constexpr std::string_view kHashPtx = R"(
  mov.b64 %bits, %w#;
  sub.u64 %part, %bits, 0x550000000000;
  setp.lt.and.u64 %p, %part, 0xab0000000000, %hides_high;
  sub.u64 %part, %bits, 0x400000;
  setp.lt.and.u64 %q, %part, 0xffc00000, %hides_low;
  or.pred %p, %p, %q;
  @%p mov.b64 %bits, 1;
  mov.b64 {%low, %high}, %place;
  mul.wide.u32 %key, %low, %high;
  shr.u64 %part, %key, 32;
  xor.b64 %key, %key, %part;
  add.u64 %bits, %bits, %key;
  mov.b64 {%low, %high}, %bits;
  mad.wide.u32 %bits, %low, %high, %bits;
  @%in# add.u64 %hash, %hash, %bits;
  add.u64 %place, %place, 0x3779b97f4a7c1500;
)";

constexpr std::string_view kPtx = R"(
.version 6.0
.target sm_60
.address_size 64

// Writes `word` all over a span; or, with a `unit` of 4 or 8, over the halves or words that are `old`.
.visible .entry fill(.param .u64 start, .param .u64 words, .param .u64 word, .param .u64 old,
                     .param .u32 unit) {
  .reg .pred %p;
  .reg .b32 %unit, %only, %block, %blocks, %thread, %low, %high, %new;
  .reg .b64 %at, %end, %step, %word, %old, %value;
  ld.param.u64 %at, [start];
  ld.param.u64 %end, [words];
  ld.param.u64 %word, [word];
  ld.param.u64 %old, [old];
  ld.param.u32 %unit, [unit];
  cvt.u32.u64 %only, %old;
  mad.lo.u64 %end, %end, 8, %at;
  mov.u32 %block, %ctaid.x;
  mov.u32 %blocks, %nctaid.x;
  mov.u32 %thread, %tid.x;
  mad.lo.u32 %thread, %block, 256, %thread;
  mad.wide.u32 %at, %thread, 8, %at;
  mul.wide.u32 %step, %blocks, 2048;
  cvt.u32.u64 %new, %word;
NEXT:
  setp.ge.u64 %p, %at, %end;
  @%p ret;
  mov.b64 %value, %word;
  setp.eq.u32 %p, %unit, 0;
  @%p bra STORE;
  ld.global.u64 %value, [%at];
  setp.eq.u32 %p, %unit, 4;
  @%p bra HALVES;
  setp.eq.u64 %p, %value, %old;
  @%p mov.b64 %value, %word;
  bra STORE;
HALVES:
  mov.b64 {%low, %high}, %value;
  setp.eq.u32 %p, %low, %only;
  @%p mov.b32 %low, %new;
  setp.eq.u32 %p, %high, %only;
  @%p mov.b32 %high, %new;
  mov.b64 %value, {%low, %high};
STORE:
  st.global.u64 [%at], %value;
  add.u64 %at, %at, %step;
  bra NEXT;
}

// The signs that a word shows, and in the high half its count of moved marks.
.func (.reg .b64 %found) apply_rules(.reg .b64 %word, .reg .b64 %own, .reg .b64 %rules) {
  .reg .pred %p;
  .reg .b32 %low, %high, %own_low, %own_high;
  .reg .b64 %bits, %at, %end, %mask, %value, %sign;
  mov.b64 %found, 0;
  mov.b64 {%low, %high}, %word;
  mov.b64 {%own_low, %own_high}, %own;
  setp.eq.u32 %p, %low, %own_low;
  @%p mov.b32 %low, 0;
  setp.eq.u32 %p, %high, %own_high;
  @%p mov.b32 %high, 0;
  mov.b64 %bits, {%low, %high};
  setp.eq.u64 %p, %bits, 0;
  @%p ret;
  ld.global.u64 %end, [%rules + 48];
  add.u64 %at, %rules, 56;
  mad.lo.u64 %end, %end, 24, %at;
RULE:
  ld.global.u64 %mask, [%at];
  ld.global.u64 %value, [%at + 8];
  ld.global.u64 %sign, [%at + 16];
  and.b64 %mask, %mask, %bits;
  setp.eq.u64 %p, %mask, %value;
  @%p or.b64 %found, %found, %sign;
  setp.eq.and.u64 %p, %sign, 8, %p;
  @%p add.u64 %found, %found, 0x100000000;
  add.u64 %at, %at, 24;
  setp.lt.u64 %p, %at, %end;
  @%p bra RULE;
  ret;
}

// The value of the lane that lies `distance` further in the warp.
.func (.reg .b64 %other) from_lane(.reg .b64 %own, .reg .b32 %distance) {
  .reg .b32 %low, %high;
  mov.b64 {%low, %high}, %own;
  shfl.sync.down.b32 %low, %low, %distance, 31, 0xffffffff;
  shfl.sync.down.b32 %high, %high, %distance, 31, 0xffffffff;
  mov.b64 %other, {%low, %high};
  ret;
}

// Each thread takes four words a round, so that enough loads are under way to fill the bus.
.visible .entry scan(.param .u64 results, .param .align 8 .b8 scans[3072]) .maxntid 256 {
  .reg .pred %p, %q, %in0, %in1, %in2, %in3, %hides_high, %hides_low;
  .reg .b32 %block, %first, %blocks, %hashing, %thread, %least, %left, %signs, %low, %high, %distance;
  .reg .b64 %scan, %result, %start, %words, %rules, %own, %index, %step, %at, %place, %bits, %key;
  .reg .b64 %mask0, %value0, %mask1, %value1, %w0, %w1, %w2, %w3, %part, %moved, %hash, %all_signs;
  ld.param.u64 %result, [results];
  mov.u64 %scan, scans;
  mov.u32 %block, %ctaid.x;
FIND:
  ld.param.u32 %first, [%scan + 32];
  ld.param.u32 %blocks, [%scan + 36];
  sub.u32 %first, %block, %first;
  setp.ge.u32 %p, %first, %blocks;
  @%p add.u64 %scan, %scan, 48;
  @%p add.u64 %result, %result, 48;
  @%p bra FIND;
  ld.param.u64 %start, [%scan];
  ld.param.u64 %words, [%scan + 8];
  ld.param.u64 %rules, [%scan + 16];
  ld.param.u64 %own, [%scan + 24];
  ld.param.u32 %hashing, [%scan + 40];
  mov.b64 %mask0, 0;
  mov.b64 %mask1, 0;
  mov.b64 %value0, 0x100000001;
  mov.b64 %value1, 0x100000001;
  setp.ne.u64 %p, %rules, 0;
  @%p ld.global.u64 %mask0, [%rules];
  @%p ld.global.u64 %value0, [%rules + 8];
  @%p ld.global.u64 %mask1, [%rules + 24];
  @%p ld.global.u64 %value1, [%rules + 32];
  mov.u32 %thread, %tid.x;
  mad.lo.u32 %first, %first, 1024, %thread;
  cvt.u64.u32 %index, %first;
  mul.wide.u32 %step, %blocks, 1024;
  mov.b32 %signs, 0;
  mov.b64 %moved, 0;
  mov.b64 %hash, 0;
ROUND:
  setp.ge.u64 %p, %index, %words;
  @%p bra GATHER;
  mad.lo.u64 %at, %index, 8, %start;
  sub.u64 %place, %words, %index;
  setp.gt.u64 %in0, %place, 0;
  setp.gt.u64 %in1, %place, 256;
  setp.gt.u64 %in2, %place, 512;
  setp.gt.u64 %in3, %place, 768;
  mov.b64 %w1, 0;
  mov.b64 %w2, 0;
  mov.b64 %w3, 0;
  ld.global.u64 %w0, [%at];
  @%in1 ld.global.u64 %w1, [%at + 2048];
  @%in2 ld.global.u64 %w2, [%at + 4096];
  @%in3 ld.global.u64 %w3, [%at + 6144];
  setp.eq.u32 %p, %hashing, 0;
  @%p bra SCREEN;
  setp.ge.u32 %hides_high, %hashing, 2;
  setp.eq.u32 %hides_low, %hashing, 3;
  mad.lo.u64 %place, %index, 0x9e3779b97f4a7c15, 0x9e3779b97f4a7c15;
  <hash>
SCREEN:
  add.u64 %index, %index, %step;
  mov.b32 %least, 1;
  <screen>
  setp.ne.u32 %p, %least, 0;
  @%p bra ROUND;
  mov.b32 %left, 4;
WORD:
  call (%part), apply_rules, (%w0, %own, %rules);
  mov.b64 {%low, %high}, %part;
  or.b32 %signs, %signs, %low;
  mad.wide.u32 %moved, %high, 1, %moved;
  mov.b64 %w0, %w1;
  mov.b64 %w1, %w2;
  mov.b64 %w2, %w3;
  sub.u32 %left, %left, 1;
  setp.ne.u32 %p, %left, 0;
  @%p bra WORD;
  bra ROUND;
GATHER:
  cvt.u64.u32 %all_signs, %signs;
  mov.b32 %distance, 16;
HALVE:
  call (%part), from_lane, (%all_signs, %distance);
  or.b64 %all_signs, %all_signs, %part;
  call (%part), from_lane, (%moved, %distance);
  add.u64 %moved, %moved, %part;
  call (%part), from_lane, (%hash, %distance);
  add.u64 %hash, %hash, %part;
  shr.u32 %distance, %distance, 1;
  setp.ne.u32 %p, %distance, 0;
  @%p bra HALVE;
  and.b32 %thread, %thread, 31;
  setp.ne.u32 %p, %thread, 0;
  @%p ret;
  setp.ne.u64 %p, %all_signs, 0;
  @%p red.global.or.b64 [%result], %all_signs;
  @%p red.global.add.u64 [%result + 8], %moved;
  setp.ne.u64 %p, %hash, 0;
  @%p red.global.add.u64 [%result + 16], %hash;
  ret;
}

// Adds up a View's elements; those that host_scan.cpp leaves out count as 0.
.visible .entry sum(.param .u64 result, .param .u64 start, .param .u64 words, .param .u32 element) {
  .reg .pred %p, %is_wide, %is_float;
  .reg .b32 %element, %size, %block, %blocks, %thread, %half, %low, %distance;
  .reg .b64 %at, %end, %step, %word, %value, %values, %magnitudes, %squares;
  ld.param.u64 %at, [start];
  ld.param.u64 %end, [words];
  ld.param.u32 %element, [element];
  mad.lo.u64 %end, %end, 8, %at;
  setp.eq.u32 %is_wide, %element, 0;
  setp.eq.or.u32 %is_wide, %element, 3, %is_wide;
  setp.lt.u32 %is_float, %element, 2;
  selp.b32 %size, 8, 4, %is_wide;
  mov.u32 %block, %ctaid.x;
  mov.u32 %blocks, %nctaid.x;
  mov.u32 %thread, %tid.x;
  mad.lo.u32 %block, %block, 256, %thread;
  mad.wide.u32 %at, %block, %size, %at;
  mul.lo.u32 %blocks, %blocks, 256;
  mul.wide.u32 %step, %blocks, %size;
  mov.b64 %values, 0;
  mov.b64 %magnitudes, 0;
  mov.b64 %squares, 0;
NEXT:
  setp.ge.u64 %p, %at, %end;
  @%p bra GATHER;
  @%is_wide bra WIDE;
  ld.global.u32 %half, [%at];
  @%is_float cvt.f64.f32 %value, %half;
  @!%is_float cvt.rn.f64.s32 %value, %half;
  @%is_float and.b32 %half, %half, 0x7fffffff;
  selp.b32 %low, 0x7f000000, 0x7f800000, %is_float;
  setp.lt.s32 %p, %half, %low;
  bra ADD;
WIDE:
  ld.global.u64 %word, [%at];
  mov.b64 %value, %word;
  mov.b64 {%low, %half}, %word;
  and.b32 %half, %half, 0x7fffffff;
  setp.lt.u32 %p, %half, 0x5d000000;
  @%is_float bra ADD;
  cvt.rn.f64.s64 %value, %word;
  add.u64 %word, %word, 0x10000000000;
  setp.lt.u64 %p, %word, 0x20000000000;
ADD:
  @!%p mov.b64 %value, 0;
  add.f64 %values, %values, %value;
  abs.f64 %value, %value;
  add.f64 %magnitudes, %magnitudes, %value;
  fma.rn.f64 %squares, %value, %value, %squares;
  add.u64 %at, %at, %step;
  bra NEXT;
GATHER:
  mov.b32 %distance, 16;
HALVE:
  call (%value), from_lane, (%values, %distance);
  add.f64 %values, %values, %value;
  call (%value), from_lane, (%magnitudes, %distance);
  add.f64 %magnitudes, %magnitudes, %value;
  call (%value), from_lane, (%squares, %distance);
  add.f64 %squares, %squares, %value;
  shr.u32 %distance, %distance, 1;
  setp.ne.u32 %p, %distance, 0;
  @%p bra HALVE;
  and.b32 %thread, %thread, 31;
  setp.ne.u32 %p, %thread, 0;
  @%p ret;
  ld.param.u64 %at, [result];
  red.global.add.f64 [%at + 24], %values;
  red.global.add.f64 [%at + 32], %magnitudes;
  red.global.add.f64 [%at + 40], %squares;
  ret;
}
)";

std::string for_four_words(std::string_view text) {
  std::string all;
  for (const char* number : {"0", "1", "2", "3"}) all += replace_all(text, "#", number);
  return all;
}

}  // namespace

std::string cuda_kernels() {
  return replace_all(replace_all(kPtx, "<hash>", for_four_words(kHashPtx)), "<screen>",
                     for_four_words(kScreenPtx));
}

}  // namespace kp::check
