// The host's half of device AddressSanitizer: shadow memory, the hostcall listener and the report.
#include "device.h"
#include <pthread.h>
#include <semaphore.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

// What tells a tool that this is a HIP program, built for `xnack+`.
__attribute__((used, section(".hip_fatbin"))) static const char bundle[] =
    "__CLANG_OFFLOAD_BUNDLE__hipv4-amdgcn-amd-amdhsa--gfx942:xnack+";

namespace {
constexpr uint64_t shadow_offset = 0x7fff8000, page = 4096;
constexpr unsigned char red_zone = 0xfa, freed = 0xfd;

// One wave's request. `ids` are the device, the workgroup, and a flat work-item id for each lane.
struct { uint64_t pc, addresses[64], ids[4 + 64]; unsigned lanes, size; bool is_write, is_sent; } packet;
sem_t doorbell;

unsigned char *shadow(uint64_t address) { return (unsigned char *)((address >> 3) + shadow_offset); }

// Without it, only host errors are found.
bool has_xnack() { return getenv("HSA_XNACK") && !strcmp(getenv("HSA_XNACK"), "1"); }
} // namespace

extern "C" {
__attribute__((noipa)) void __asan_report_nonself_error(uint64_t *callstack, uint32_t, uint64_t *addresses,
                                                        uint32_t lanes, uint64_t *ids, uint32_t, bool is_write,
                                                        uint32_t size) {
  const char *kind = *shadow(*addresses) == freed ? "heap-use-after-free" : "heap-buffer-overflow";
  dprintf(2, "==%d==ERROR: AddressSanitizer: %s on amdgpu device %lu at pc %#lx\n", getpid(), kind, ids[0], *callstack);
  dprintf(2, "%s of size %u in workgroup id (%lu,%lu,%lu)\n", is_write ? "WRITE" : "READ", size, ids[1], ids[2], ids[3]);
  dprintf(2, "  #0 %#lx\n\nThread ids and accessed addresses:\n", *callstack);
  for (uint32_t n = 0; n < lanes; n++) dprintf(2, "%02lu : %#lx%c", ids[4 + n], addresses[n], n % 8 == 7 ? '\n' : ' ');
  dprintf(2, "\n==%d==ABORTING\n", getpid());
  _exit(1);
}

static void *listener(void *) {
  while (sem_wait(&doorbell)) {}
  __asan_report_nonself_error(&packet.pc, 1, packet.addresses, packet.lanes, packet.ids, 4 + packet.lanes,
                              packet.is_write, packet.size);
  return nullptr;
}

// After the runtime's own threads, which the stand-in tells apart by their order.
__attribute__((constructor(102))) void __asan_init() {
  mmap(shadow(0), 1ul << 44, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED | MAP_NORESERVE, -1, 0);
  sem_init(&doorbell, 0, 0);
  pthread_t thread;
  pthread_create(&thread, nullptr, listener, nullptr);
}

// Its caller's, which is still in the register.
unsigned long __first_argument(unsigned long argument) { return argument; }

// All lanes of a wave get here before any rings. Other waves' requests are never served.
void __hostcall_add_lane(uint64_t address, void *pc, unsigned size, bool is_write) {
  uint64_t item = (threadIdx.z * blockDim.y + threadIdx.y) * blockDim.x + threadIdx.x;
  // Z is garbage, as in real logs.
  uint64_t group[] = {0, blockIdx.x, blockIdx.y, UINT32_MAX};
  bool is_same_wave = !memcmp(group, packet.ids, sizeof group) && item / warpSize == packet.ids[4] / warpSize;
  if (packet.is_sent || packet.lanes == 64 || (packet.lanes && !is_same_wave)) return;
  memcpy(packet.ids, group, sizeof group);
  packet.pc = (uint64_t)pc, packet.size = size, packet.is_write = is_write;
  packet.addresses[packet.lanes] = address;
  packet.ids[4 + packet.lanes++] = item;
}

void __hostcall_ring() {
  if (!packet.is_sent) packet.is_sent = true, sem_post(&doorbell);
}

cudaError_t __asan_device_malloc(void **pointer, size_t size) {
  cudaError_t error = __device_malloc(pointer, size + page);
  if (error != cudaSuccess || !has_xnack()) return error;
  uint64_t end = (uint64_t)*pointer + size;
  memset(shadow(end), red_zone, page / 8);
  if (size % 8) *shadow(end) = size % 8;
  return cudaSuccess;
}

// The block stays in quarantine.
cudaError_t __asan_device_free(void *pointer) {
  cudaDeviceSynchronize();
  for (unsigned char *at = shadow((uint64_t)pointer); pointer && has_xnack() && *at != red_zone; at++) *at = freed;
  return cudaSuccess;
}

// g++ checks host code too, and copies structs in other sizes than the device library knows.
void __asan_report_load_n() { abort(); }
void __asan_report_store_n() { abort(); }
void __asan_loadN() {}
void __asan_storeN() {}
void __asan_handle_no_return() {}
}
