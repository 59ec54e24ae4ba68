// Stands in for NVML, with one GPU. The folder $MOCK_GPU holds its state:
//   processes   the ids of those that are on it. `looked` is made after each reading.
//   xid         an Xid to deliver, once.
//   broken      makes it fail to start.
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

typedef struct { void *device; unsigned long long kind, xid; unsigned instances[2]; } Event;
typedef struct { unsigned pid; unsigned long long memory; unsigned instances[2]; } Process;
enum { success, not_loaded = 9, timed_out };
static char gpu;

int nvmlInit_v2(void) { return chdir(getenv("MOCK_GPU")) || !access("broken", F_OK) ? not_loaded : success; }
int nvmlEventSetCreate(void **set) { return *set = &gpu, success; }
int nvmlDeviceGetCount_v2(unsigned *count) { return *count = 1, success; }
int nvmlDeviceGetHandleByIndex_v2(unsigned index, void **device) { return *device = &gpu + index, success; }
int nvmlDeviceRegisterEvents(void *device, unsigned long long kinds, void *set) { return device != set || kinds != 8; }
int nvmlDeviceGetGraphicsRunningProcesses_v2(void *device, unsigned *count) { return *count = 0, device != &gpu; }

int nvmlDeviceGetComputeRunningProcesses_v2(void *device, unsigned *count, Process *found) {
  FILE *file = fopen("processes", "r");
  for (*count = 0; file && fscanf(file, "%u", &found[*count].pid) == 1; ++*count) {}
  if (file) fclose(file);
  fclose(fopen("looked", "w"));
  return device != &gpu;
}

int nvmlEventSetWait_v2(void *set, Event *event, unsigned milliseconds) {
  FILE *file = fopen("xid", "r");
  int has_one = file && fscanf(file, "%llu", &event->xid) == 1;
  if (file) fclose(file);
  if (!has_one) return usleep(milliseconds * 1000), timed_out;
  event->device = set;
  return unlink("xid");
}
