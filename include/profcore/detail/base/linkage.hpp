#pragma once

// How a function that a public header declares gets its definition.
//
// A compiler instantiates whatever an inline function uses, even if nobody calls that function. It leaves a
// template alone until it is called. So in `detail`, a function or class that is costly to instantiate begins with
// `template <class = void>`. That parameter has no other spelling, has no name, and so is never passed on.
//
// PROFCORE_API marks a declaration, and PROFCORE_DEFINITION its definition in an `.ipp` file. In the header-only
// mode they make it such a template. In the compiled mode it is a plain function, defined in one translation unit.
#if defined(PROFCORE_IMPLEMENTATION) && !defined(PROFCORE_COMPILED)
#define PROFCORE_COMPILED
#endif

#if defined(PROFCORE_COMPILED)
#define PROFCORE_API
#define PROFCORE_DEFINITION
#else
#define PROFCORE_API template <class = void>
#define PROFCORE_DEFINITION template <class>
#endif

#if defined(PROFCORE_COMPILED) && !defined(PROFCORE_IMPLEMENTATION)
#define PROFCORE_DETAIL_WITH_DEFINITIONS 0
#else
#define PROFCORE_DETAIL_WITH_DEFINITIONS 1
#endif

// The function attributes that tune size and speed.
#if defined(__GNUC__)
#define PROFCORE_DETAIL_COLD [[gnu::cold, gnu::noinline]]
#define PROFCORE_DETAIL_NOINLINE [[gnu::noinline]]
#define PROFCORE_DETAIL_FLATTEN [[gnu::flatten, gnu::noinline]]
#define PROFCORE_DETAIL_ALWAYS_INLINE [[gnu::always_inline]] inline
#else
#define PROFCORE_DETAIL_COLD
#define PROFCORE_DETAIL_NOINLINE
#define PROFCORE_DETAIL_FLATTEN
#define PROFCORE_DETAIL_ALWAYS_INLINE inline
#endif
