#pragma once

/// Marks a function that loops over values. It is compiled with all that it calls inlined, a second
/// time for recent x86 processors, and the loader picks the version that suits the machine.
#if defined(__x86_64__) && !defined(__clang__) && !defined(__SANITIZE_THREAD__)
#define WHERRY_HOT [[gnu::flatten, gnu::target_clones("arch=x86-64-v3", "default")]]
#else
#define WHERRY_HOT
#endif
