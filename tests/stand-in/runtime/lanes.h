// Lanes as coroutines on the executor thread. `src/gpu/memory.rs` mirrors these sizes and `WaveState`.
#pragma once
#include <stdint.h>
#include "device.h"

constexpr int max_waves = MAX_WAVES, max_lanes = 64, vector_registers = 24, scalar_registers = 16;
constexpr uint64_t stack_size = 0x11000, lds_capacity = 0x10000;

// The part of a wave that expressions read.
struct WaveState {
  uint32_t vector[vector_registers][max_lanes], scalar[scalar_registers];
  __coordinates thread_idx[max_lanes], block_idx, block_dim, grid_dim;
};

// LDS and the stacks are each mapped twice. Pointers that a kernel makes lead to one mapping, the *aperture*, and the
// debug info to the other, so gdb can be kept from following those pointers. LDS's aperture is `__lds` itself.
constexpr uint64_t stack_aperture_below = 1ul << 40;
extern "C" char __lds[2 * lds_capacity];
extern char (*lane_stacks)[max_lanes][stack_size];
extern WaveState wave_states[max_waves];

void become_executor();
void start_wave(int slot, const __dispatch *dispatch, int group_slot, __coordinates group, unsigned first_item);
// Runs each lane of the mask to its next point, and reports where they are.
void run_wave(int slot, uint64_t mask);
// Undoes all patches, and puts the wave's LDS where the debug info says it is.
void show_wave(int slot);
void patch_stack(uint64_t *word, uint64_t value);

void report(const char *format, ...);
