# Watches NVIDIA's GPUs until standard input closes. It prints `MILLISECONDS GPU XID UNLISTED_MIB PID...` at each Xid,
# and with an Xid of 0 at each look at who is on a GPU. `end` says that it has missed nothing.
import select, sys, time
from ctypes import CDLL, Structure, byref, c_uint, c_ulonglong, c_void_p, sizeof

XID_EVENTS, TIMED_OUT, MAX_PROCESSES = 8, 10, 256
# NVML is some 25 ms behind the driver.
WAIT_MS, LAST_WAIT_MS, MAX_LOOK_INTERVAL_MS = 50, 100, 500


class Event(Structure):
    _fields_ = [("device", c_void_p), ("kind", c_ulonglong), ("xid", c_ulonglong), ("instances", c_uint * 2)]


class Process(Structure):
    _fields_ = [("pid", c_uint), ("memory", c_ulonglong), ("instances", c_uint * 2)]


class Memory(Structure):
    _fields_ = [("version", c_uint)] + [(name, c_ulonglong) for name in ("total", "reserved", "free", "used")]


def require(status):
    if status:
        sys.exit(1)


def is_closed():
    return bool(select.select([0], [], [], 0)[0])


def now():
    return int((time.monotonic() - start) * 1000)


def listed(function, gpu):
    found, count = (Process * MAX_PROCESSES)(), c_uint(MAX_PROCESSES)
    return [] if function(gpu, byref(count), found) else found[: count.value]


def tell(handle, xid):
    gpu, memory = c_void_p(handle), Memory(2 << 24 | sizeof(Memory))
    if hasattr(nvml, "nvmlDeviceGetMemoryInfo_v2"):
        nvml.nvmlDeviceGetMemoryInfo_v2(gpu, byref(memory))
    computing = listed(nvml.nvmlDeviceGetComputeRunningProcesses_v2, gpu)
    drawing = listed(nvml.nvmlDeviceGetGraphicsRunningProcesses_v2, gpu)
    unlisted = max(0, memory.used - sum(process.memory for process in computing + drawing))
    print(now(), gpus[handle], xid, unlisted >> 20, *(process.pid for process in computing), flush=True)


nvml, events, count, gpus = CDLL("libnvidia-ml.so.1"), c_void_p(), c_uint(), {}
require(nvml.nvmlInit_v2() or nvml.nvmlEventSetCreate(byref(events)) or nvml.nvmlDeviceGetCount_v2(byref(count)))
for index in range(count.value):
    gpu = c_void_p()
    # A job may not open the machine's other GPUs.
    if nvml.nvmlDeviceGetHandleByIndex_v2(index, byref(gpu)) == 0:
        require(nvml.nvmlDeviceRegisterEvents(gpu, c_ulonglong(XID_EVENTS), events))
        gpus[gpu.value] = index
require(not gpus or is_closed())
start, next_look, end = time.monotonic(), 0, None
while end is None or now() < end:
    if now() >= next_look:
        for handle in gpus:
            tell(handle, 0)
        next_look = now() + min(now() // 50, MAX_LOOK_INTERVAL_MS)
    if end is None and is_closed():
        end = now() + LAST_WAIT_MS
    event = Event()
    status = nvml.nvmlEventSetWait_v2(events, byref(event), WAIT_MS)
    if status != TIMED_OUT:
        require(status)
        tell(event.device, event.xid)
print("end")
