// What the source asks of GCC and Clang beyond the standard.
#pragma once

// With sanitizers, forced inlining makes functions so large that one file takes minutes to compile.
#if defined(__SANITIZE_ADDRESS__) || defined(__SANITIZE_THREAD__)
#define FITLINE_INLINE inline
#define FITLINE_INLINE_LAMBDA
#else
#define FITLINE_INLINE [[gnu::always_inline]] inline
#define FITLINE_INLINE_LAMBDA __attribute__((always_inline))
#endif
#define FITLINE_NOINLINE [[gnu::noinline]]
#define FITLINE_PURE [[gnu::pure]]
#define FITLINE_PREFETCH __builtin_prefetch

// Keeps the compiler from loading a vector again for each of its uses.
#ifdef __AVX__
#define FITLINE_KEEP_IN_REGISTER(vector) asm("" : "+v"(vector))
#else
#define FITLINE_KEEP_IN_REGISTER(vector)
#endif

// A loop over coordinates. Unless it is unrolled early, GCC keeps its arrays in memory.
#define UNROLLED_FOR _Pragma("GCC unroll 32") for
