#include "lanes.h"
#include <setjmp.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

__coordinates __thread_idx, __block_idx, __block_dim, __grid_dim;
int __wave_size;
long __zero;
char (*lane_stacks)[max_lanes][stack_size];
WaveState wave_states[max_waves];

extern "C" {
thread_local bool on_executor;
char *other_stack;
uint64_t __stack_aperture_below = stack_aperture_below;
void __lane_point();
__attribute__((weak)) extern char __start_asan_reports[], __stop_asan_reports[];
}

// Switches between the executor and a lane. It may be called between any two instructions, so it keeps everything.
asm(R"(
  .text
  .globl __lane_point
__lane_point:
  pushfq
  cmpb $0, %fs:on_executor@tpoff
  je 1f
  .irp r,rbp,r15,r14,r13,r12,r11,r10,r9,r8,rbx,rdi,rsi,rdx,rcx,rax
  push %\r
  .endr
  sub $256, %rsp
  .irp n,0,1,2,3,4,5,6,7,8,9,10,11,12,13,14,15
  movups %xmm\n, 16*\n(%rsp)
  .endr
  xchg %rsp, other_stack(%rip)
  .irp n,0,1,2,3,4,5,6,7,8,9,10,11,12,13,14,15
  movups 16*\n(%rsp), %xmm\n
  .endr
  add $256, %rsp
  .irp r,rax,rcx,rdx,rsi,rdi,rbx,r8,r9,r10,r11,r12,r13,r14,r15,rbp
  pop %\r
  .endr
1:popfq
  ret
)");

namespace {
enum Event { reached_point, reached_barrier, exited, trapped, faulted };
struct Context { uint32_t xmm[16][4]; uint64_t general[14], frame, flags, pc; };
// The context is kept off the stack, where writing a variable of an inactive lane could damage it.
struct Lane { Context context; char *stack_pointer; Event event; };
struct Wave { Lane lanes[max_lanes]; const __dispatch *dispatch; int group_slot; long long clock; };

// Far more than a real cycle, so that a kernel which waits for the clock is soon done.
constexpr long long ticks_per_point = 10000000;

Wave waves[max_waves];
Wave *running_wave;
Lane *running_lane;
sigjmp_buf after_fault;

char group_lds[max_waves][lds_capacity];
int shown_group;
uint64_t shown_size;

struct { uint64_t *word, original; } patches[1024];
int patch_count;

void lane_main() {
  running_wave->dispatch->call(running_wave->dispatch->arguments);
  running_lane->event = exited;
  __lane_point();
}

void on_fault(int number) {
  if (on_executor && running_lane) siglongjmp(after_fault, 1);
  signal(number, SIG_DFL);
}

void run_lane(Lane &lane) {
  running_lane = &lane;
  lane.event = reached_point;
  if (sigsetjmp(after_fault, 0)) {
    running_lane->event = faulted;
  } else {
    other_stack = (char *)memcpy(lane.stack_pointer - sizeof(Context), &lane.context, sizeof(Context));
    __lane_point();
    memcpy(&lane.context, other_stack, sizeof(Context));
    lane.stack_pointer = other_stack + sizeof(Context);
  }
  running_lane = nullptr;
}

// v0 to v2 are threadIdx; the others are the host registers in which the lane computes.
void publish_registers(WaveState &state, int index, const Context &context) {
  uint32_t values[vector_registers] = {__thread_idx.x, __thread_idx.y, __thread_idx.z, context.xmm[0][0]};
  memcpy(values + 4, context.general, 8 * sizeof(uint64_t));
  // ASan's report functions take their argument as on a GPU.
  if (context.pc >= (uint64_t)__start_asan_reports && context.pc < (uint64_t)__stop_asan_reports)
    memcpy(values, &context.general[4], sizeof(uint64_t));
  for (int n = 1; n <= 4; n++) values[19 + n] = context.xmm[n][0];
  for (int n = 0; n < vector_registers; n++) state.vector[n][index] = values[n];
}

// Calls `visit(pc, frame offset)` for each frame, innermost first.
template <typename Visit> void walk(int slot, int index, Visit visit) {
  const Context &context = waves[slot].lanes[index].context;
  uint64_t base = (uint64_t)lane_stacks[slot][index];
  for (uint64_t pc = context.pc, frame = context.frame; frame - base < stack_size; frame = *(uint64_t *)frame) {
    visit(pc, frame - base);
    pc = ((uint64_t *)frame)[1];
  }
}

uint64_t mix(uint64_t hash, uint64_t word) { return (hash ^ word ^ hash >> 29) * 0x9e3779b97f4a7c15; }

// A loop that leaves this unchanged is waiting for somebody else.
uint64_t private_state(int slot, int index) {
  const Lane &lane = waves[slot].lanes[index];
  uint64_t hash = 0;
  for (uint64_t word : lane.context.general) hash = mix(hash, word);
  for (char *at = lane.stack_pointer; at < lane_stacks[slot][index] + stack_size; at += 8) hash = mix(hash, *(uint64_t *)at);
  return hash;
}

void report_paths(int slot, uint64_t mask) {
  uint64_t places[max_lanes];
  for (int index = 0; index < max_lanes; index++) {
    places[index] = waves[slot].lanes[index].event;
    if (mask >> index & 1) walk(slot, index, [&](uint64_t pc, uint64_t) { places[index] = mix(places[index], pc); });
  }
  while (mask) {
    int first = __builtin_ctzll(mask);
    uint64_t together = 0, state = 0;
    for (int index = first; index < max_lanes; index++) {
      if (!(mask >> index & 1) || places[index] != places[first]) continue;
      together |= 1ull << index;
      state = mix(state, private_state(slot, index));
    }
    const Lane &lane = waves[slot].lanes[first];
    report("path %d %lu %d %lu %lu", slot, together, lane.event, state, lane.stack_pointer - lane_stacks[slot][first]);
    walk(slot, first, [](uint64_t pc, uint64_t frame) { report(" %lu %lu", pc, frame); });
    report("\n");
    mask &= ~together;
  }
}

// Returns the first mapping, which may be anywhere if `at` is null.
char *map_twice(char *at, uint64_t size, uint64_t second_below) {
  int file = memfd_create("gpu", MFD_CLOEXEC);
  if (file < 0 || ftruncate(file, size)) _exit(1);
  auto map = [&](char *at) {
    void *mapped = mmap(at, size, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_NORESERVE | (at ? MAP_FIXED : 0), file, 0);
    if (mapped == MAP_FAILED) _exit(1);
    madvise(mapped, size, MADV_NOHUGEPAGE), madvise(mapped, size, MADV_DONTDUMP);
    return (char *)mapped;
  };
  char *first = map(at);
  map(first - second_below);
  close(file);
  return first;
}
} // namespace

extern "C" {
void __s_barrier() { running_lane->event = reached_barrier; }
long long clock64() { return running_wave->clock; }

void __trap() {
  running_lane->event = trapped;
  for (;;) __lane_point();
}

void __device_assert_fail(const char *assertion, const char *file, unsigned line, const char *function) {
  dprintf(2, "%s:%u: %s: Device-side assertion `%s' failed.\n", file, line, function, assertion);
  running_lane->event = trapped;
  for (;;) __lane_point();
}
}

void become_executor() {
  static char signal_stack[1 << 16];
  stack_t stack = {signal_stack, 0, sizeof signal_stack};
  sigaltstack(&stack, nullptr);
  struct sigaction action = {};
  action.sa_handler = on_fault;
  action.sa_flags = SA_ONSTACK | SA_NODEFER;
  sigaction(SIGSEGV, &action, nullptr);
  lane_stacks = (decltype(lane_stacks))map_twice(nullptr, max_waves * sizeof *lane_stacks, stack_aperture_below);
  map_twice(__lds + lds_capacity, lds_capacity, lds_capacity);
  on_executor = true;
}

void start_wave(int slot, const __dispatch *dispatch, int group_slot, __coordinates group, unsigned first_item) {
  WaveState &state = wave_states[slot];
  dim3 block = dispatch->block, grid = dispatch->grid;
  state = {{}, {}, {}, group, {block.x, block.y, block.z}, {grid.x, grid.y, grid.z}};
  waves[slot].dispatch = dispatch;
  memcpy(state.scalar + 4, &dispatch->arguments, sizeof(void *));
  memcpy(state.scalar + 6, &group, sizeof group);
  waves[slot].group_slot = group_slot;
  for (int index = 0; index < max_lanes; index++) {
    unsigned item = first_item + index, row = item / block.x;
    state.thread_idx[index] = {item % block.x, row % block.y, row / block.y};
    Lane &lane = waves[slot].lanes[index];
    lane = {{}, lane_stacks[slot][index] + stack_size - 8, reached_point};
    lane.context.pc = (uint64_t)lane_main;
  }
}

void run_wave(int slot, uint64_t mask) {
  show_wave(slot);
  WaveState &state = wave_states[slot];
  running_wave = &waves[slot];
  running_wave->clock += ticks_per_point;
  __block_idx = state.block_idx, __block_dim = state.block_dim, __grid_dim = state.grid_dim;
  for (int index = 0; index < max_lanes; index++) {
    if (!(mask >> index & 1)) continue;
    __thread_idx = state.thread_idx[index];
    run_lane(running_wave->lanes[index]);
    publish_registers(state, index, running_wave->lanes[index].context);
  }
  report_paths(slot, mask);
}

void show_wave(int slot) {
  for (; patch_count > 0; patch_count--) *patches[patch_count - 1].word = patches[patch_count - 1].original;
  int group = waves[slot].group_slot;
  uint64_t size = waves[slot].dispatch->lds_size;
  if (group == shown_group && size == shown_size) return;
  memcpy(group_lds[shown_group], __lds, shown_size);
  memcpy(__lds, group_lds[group], size);
  shown_group = group, shown_size = size;
}

void patch_stack(uint64_t *word, uint64_t value) {
  if (patch_count == sizeof patches / sizeof *patches) return;
  patches[patch_count++] = {word, *word};
  *word = value;
}
