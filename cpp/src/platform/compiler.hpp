// What the source asks of GCC and Clang beyond the standard.
#pragma once

#define FITLINE_INLINE [[gnu::always_inline]] inline
#define FITLINE_INLINE_LAMBDA __attribute__((always_inline))
#define FITLINE_NOINLINE [[gnu::noinline]]

// A loop over coordinates. Unless it is unrolled early, GCC keeps its arrays in memory.
#define UNROLLED_FOR _Pragma("GCC unroll 16") for
