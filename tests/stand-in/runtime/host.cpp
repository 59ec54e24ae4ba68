// The host's API, the runtime's three threads, and the conversation with the stand-in (`src/gpu/mod.rs`).
#include "lanes.h"
#include <dlfcn.h>
#include <poll.h>
#include <pthread.h>
#include <semaphore.h>
#include <signal.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

struct KernelLds { void *kernel; uint64_t size; };
extern "C" const KernelLds __start_kernel_lds[], __stop_kernel_lds[];

namespace {
int stand_in, launches[2], unfinished;
sem_t accepted, finished, queue_failed;
char outgoing[1 << 20];
size_t outgoing_size;

void wait_for(sem_t &semaphore) { while (sem_wait(&semaphore)) {} }

void flush() {
  if (write(stand_in, outgoing, outgoing_size) < 0) _exit(1);
  outgoing_size = 0;
}

void announce_launch() {
  __dispatch *next;
  if (read(launches[0], &next, sizeof next) != sizeof next) return;
  if (!next) return report("load\n"), flush();
  for (const KernelLds *entry = __start_kernel_lds; entry < __stop_kernel_lds; entry++)
    if (entry->kernel == next->kernel) next->lds_size += entry->size;
  report("launch %lu %lu %lu %lu %u %u %u %u %u %u %u\n", next, next->kernel, next->arguments, next->lds_size,
         next->stream, next->grid.x, next->grid.y, next->grid.z, next->block.x, next->block.y, next->block.z);
  flush();
}

void obey(char *order) {
  uint64_t n[8] = {};
  char *rest = order + strcspn(order, " ");
  for (uint64_t &number : n) number = strtoull(rest, &rest, 10);
  auto is = [&](const char *word) { return !strncmp(order, word, strlen(word)); };
  if (is("accept")) sem_post(&accepted);
  if (is("wave-size")) __wave_size = n[0];
  if (is("start")) start_wave(n[0], (__dispatch *)n[1], n[2], {unsigned(n[3]), unsigned(n[4]), unsigned(n[5])}, n[6]);
  if (is("run")) run_wave(n[0], n[1]);
  if (is("show")) show_wave(n[0]);
  if (is("patch")) patch_stack((uint64_t *)n[0], n[1]);
  if (is("finish")) sem_post(&finished);
  if (is("fail")) sem_post(&queue_failed);
  if (is("sync")) report("synced\n"), flush();
}

// Avoids stdio and malloc: it must go on while a stopped host thread holds their locks.
void *executor(void *) {
  become_executor();
  report("hello %lu %lu %lu\n", __lds + lds_capacity, lane_stacks, wave_states);
  flush();
  static char incoming[1 << 16];
  for (size_t size = 0;;) {
    pollfd sources[] = {{stand_in, POLLIN, 0}, {launches[0], POLLIN, 0}};
    if (poll(sources, 2, -1) <= 0) continue;
    if (sources[1].revents) announce_launch();
    if (!sources[0].revents) continue;
    ssize_t count = read(stand_in, incoming + size, sizeof incoming - size);
    if (count <= 0) _exit(1);
    char *line = incoming, *end = incoming + size + count;
    for (char *newline; (newline = (char *)memchr(line, '\n', end - line)); line = newline + 1) {
      *newline = 0;
      obey(line);
    }
    memmove(incoming, line, size = end - line);
  }
}

// Stays stopped for good. The stand-in points its registers at whichever lane gdb is to read.
void *viewer(void *) {
  asm volatile("int3");
  for (;;) pause();
}

// As in the real runtime, a host thread ends the process once a wave's signal is delivered.
void *runtime_events(void *) {
  wait_for(queue_failed);
  dprintf(2, "A wave's exception put the queue in an error state.\n");
  abort();
}

__attribute__((constructor(101))) void connect_to_stand_in() {
  const char *name = getenv("ROCGDB_STAND_IN_SOCKET");
  sockaddr_un address = {AF_UNIX, {}};
  int length = snprintf(address.sun_path + 1, sizeof address.sun_path - 1, "%s", name ? name : "");
  stand_in = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
  if (!name || connect(stand_in, (sockaddr *)&address, offsetof(sockaddr_un, sun_path) + 1 + length) || pipe(launches)) {
    dprintf(2, "This program runs only under rocgdb-stand-in.\n");
    _exit(1);
  }
  sem_init(&accepted, 0, 0), sem_init(&finished, 0, 0), sem_init(&queue_failed, 0, 0);
  sigset_t blocked, before;
  sigfillset(&blocked);
  sigdelset(&blocked, SIGSEGV), sigdelset(&blocked, SIGTRAP);
  pthread_sigmask(SIG_SETMASK, &blocked, &before);
  // The stand-in tells them apart by this order.
  void *(*const bodies[])(void *) = {executor, viewer, runtime_events};
  pthread_t thread;
  for (auto body : bodies) pthread_create(&thread, nullptr, body, nullptr);
  pthread_sigmask(SIG_SETMASK, &before, nullptr);
  wait_for(accepted);
}
} // namespace

void report(const char *format, ...) {
  if (outgoing_size > sizeof outgoing / 2) flush();
  va_list arguments;
  va_start(arguments, format);
  outgoing_size += vsnprintf(outgoing + outgoing_size, sizeof outgoing / 2, format, arguments);
  va_end(arguments);
}

extern "C" {
// The real runtime calls this for each kernel's descriptor, between loading and launching it.
__attribute__((noipa)) int hsa_executable_get_symbol_by_name(uint64_t, const char *, void *, void *) { return 0; }
// Level Zero's counterpart.
struct KernelDescription { int type; const void *next; unsigned flags; const char *name; };
__attribute__((noipa)) int zeKernelCreate(void *, const KernelDescription *, void *) { return 0; }

// Null asks for the code object to be loaded.
static void submit(const __dispatch *dispatch) {
  if (write(launches[1], &dispatch, sizeof dispatch) != sizeof dispatch) abort();
  wait_for(accepted);
}

void __enqueue(const __dispatch *dispatch) {
  static bool is_loaded;
  if (!is_loaded) submit(nullptr), is_loaded = true;
  Dl_info kernel;
  char descriptor[1024];
  if (dladdr(dispatch->kernel, &kernel) && kernel.dli_sname) {
    snprintf(descriptor, sizeof descriptor, "%s.kd", kernel.dli_sname);
    hsa_executable_get_symbol_by_name(0, descriptor, nullptr, nullptr);
    KernelDescription description = {0, nullptr, 0, kernel.dli_sname};
    zeKernelCreate(nullptr, &description, nullptr);
  }
  unfinished++;
  submit(new __dispatch(*dispatch));
}

cudaError_t cudaDeviceSynchronize() {
  for (; unfinished > 0; unfinished--) wait_for(finished);
  return cudaSuccess;
}

// Whole pages, so that a small overrun is as silent as on a GPU.
cudaError_t __device_malloc(void **pointer, size_t size) {
  size_t padded = (size + 4096) & ~size_t(4095);
  if (!(*pointer = aligned_alloc(4096, padded))) return cudaErrorMemoryAllocation;
  memset(*pointer, 0, padded);
  return cudaSuccess;
}

cudaError_t cudaFree(void *pointer) {
  cudaDeviceSynchronize();
  free(pointer);
  return cudaSuccess;
}

cudaError_t cudaMemset(void *to, int byte, size_t size) {
  cudaDeviceSynchronize();
  memset(to, byte, size);
  return cudaSuccess;
}

cudaError_t cudaMemcpy(void *to, const void *from, size_t size, cudaMemcpyKind) {
  cudaDeviceSynchronize();
  memcpy(to, from, size);
  return cudaSuccess;
}

cudaError_t cudaStreamCreate(cudaStream_t *stream) {
  static cudaStream_t last;
  *stream = ++last;
  return cudaSuccess;
}

cudaError_t cudaDeviceReset() { return cudaDeviceSynchronize(); }
const char *cudaGetErrorString(cudaError_t error) { return error == cudaSuccess ? "no error" : "out of memory"; }
}
