// ROCm's device library for AddressSanitizer. As there, it is compiled into the kernel's own code.
#pragma once
#include "device.h"

// The adapter knows a library's frames by their folder.
#line 7 "/opt/rocm/amdgcn/asanrtl/report.cl"
#define __asan_device extern "C" __attribute__((cf_check, no_sanitize_address))

extern "C" {
void __hostcall_add_lane(unsigned long addr, void *pc, unsigned size, bool is_write);
void __hostcall_ring();
unsigned long __first_argument();
}

// There is no trap: the wave waits for an answer, and the host ends the process instead.
__asan_device void __ockl_sanitizer_report(unsigned long addr, void *pc, unsigned size, bool is_write) {
  __hostcall_add_lane(addr, pc, size, is_write);
  __hostcall_ring();
  // It counts, as lanes that spin with no change would give way to the rest of their wave. Real ones stay active.
  for (volatile unsigned long polls = 1; polls; polls++) {}
}

// The first function has no variable, as the real library describes none: its argument is in v0 and v1.
// The second is the out-of-line check, which does not call the first.
#define __asan_functions(access, size, is_write)                                                    \
  __asan_device __attribute__((section("asan_reports"))) void __asan_report_##access##size(void *) { \
    __ockl_sanitizer_report(__first_argument(), __builtin_return_address(0), size, is_write);       \
  }                                                                                                 \
  __asan_device void __asan_##access##size(void *addr) {                                            \
    signed char shadow = *(signed char *)(((size_t)addr >> 3) + 0x7fff8000);                        \
    if (shadow && (int)((size_t)addr & 7) + size > shadow)                                          \
      __ockl_sanitizer_report((size_t)addr, __builtin_return_address(0), size, is_write);           \
  }
__asan_functions(load, 1, false)
__asan_functions(load, 2, false)
__asan_functions(load, 4, false)
__asan_functions(load, 8, false)
__asan_functions(load, 16, false)
__asan_functions(store, 1, true)
__asan_functions(store, 2, true)
__asan_functions(store, 4, true)
__asan_functions(store, 8, true)
__asan_functions(store, 16, true)

extern "C" {
cudaError_t __asan_device_malloc(void **pointer, size_t size);
cudaError_t __asan_device_free(void *pointer);
}
#define __device_malloc __asan_device_malloc
#define cudaFree __asan_device_free
