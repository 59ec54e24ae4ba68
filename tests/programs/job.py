"""A job with no GPU. It is its own launcher, and stands in for NVIDIA's driver, with real dumps.

job.py ACT...    Starts a rank for each ACT, which is a function below and its arguments: `fault,DUMP`.

As on an H100 with driver 580, a process with a context maps nvidia-uvm, has a pipe by which a dump is asked for, and
pipes its dump into a shell if CUDA_COREDUMP_FILE begins with `|`. Each process leaves its id in `RANK.pid`.
"""

import fcntl, mmap, os, signal, subprocess, sys, time

collectives = {"time": time}
exec(
    compile("def all_reduce():\n while True: time.sleep(9)", "/site-packages/torch/distributed/distributed_c10d.py", "exec"),
    collectives,
)


def named(variable):
    return os.environ[variable].replace("%h", os.uname().nodename).replace("%p", str(os.getpid())).replace("%t", "17")


def write_dump(dump):
    if os.environ["CUDA_COREDUMP_FILE"].startswith("|"):
        subprocess.run(os.environ["CUDA_COREDUMP_FILE"][1:], shell=True, stdin=open(dump))
    else:
        with open(named("CUDA_COREDUMP_FILE"), "wb") as file:
            file.write(open(dump, "rb").read())
    if "skip_abort" not in os.environ["CUDA_COREDUMP_GENERATION_FLAGS"]:
        os.abort()


def make_context(dump=None):
    """`dump` is what the process writes when it is asked to, if it answers."""
    global context
    with open("nvidia-uvm", "rb") as device:
        context = mmap.mmap(device.fileno(), 1, prot=mmap.PROT_READ)
    if os.environ.get("CUDA_ENABLE_USER_TRIGGERED_COREDUMP") == "1":
        os.mkfifo(named("CUDA_COREDUMP_PIPE"))
        pipe = os.open(named("CUDA_COREDUMP_PIPE"), os.O_RDWR)
        signal.signal(signal.SIGIO, lambda *_: dump and write_dump(dump))
        fcntl.fcntl(pipe, fcntl.F_SETOWN, os.getpid())
        fcntl.fcntl(pipe, fcntl.F_SETFL, os.O_ASYNC)


def arrive(name):
    with open(f"{name}.new", "w") as file:
        file.write(str(os.getpid()))
    os.rename(f"{name}.new", f"{name}.pid")


def await_others():
    arrive(os.environ["RANK"])
    while not all(os.path.exists(f"{rank}.pid") for rank in range(int(os.environ["WORLD_SIZE"]))):
        time.sleep(0.02)
    time.sleep(0.3)


def fault(dump, last_words=os.devnull):
    make_context()
    await_others()
    write_dump(dump)  # fault
    sys.exit(open(last_words).read())


def reduce(dump=None):
    if dump is not None:
        make_context(dump)
    arrive(os.environ["RANK"])
    collectives["all_reduce"]()  # reduce


def stall():
    # A data loader's worker, which has left the session.
    if os.fork() == 0:
        os.setsid()
        arrive("loader")
    else:
        arrive(os.environ["RANK"])
    while True: time.sleep(9)  # stall


def finish(code="0"):
    make_context()
    await_others()
    time.sleep(1)
    sys.exit(int(code))


def help_debugger():
    open("/proc/self/comm", "w").write("NvDebugAgent")
    finish()


def swallow():
    """Has the stand-in for NVML raise an Xid as its context ends."""
    make_context()
    for processes, xid in ((str(os.getpid()), ""), ("", "31")):
        open("processes", "w").write(processes)
        for _ in range(2):
            subprocess.run(["rm", "-f", "looked"])
            while not os.path.exists("looked"):
                time.sleep(0.02)
    open("xid", "w").write(xid)
    while os.path.exists("xid"):
        time.sleep(0.02)


def launch(acts):
    arrive("launcher")
    open("nvidia-uvm", "w").write("0")
    variables = lambda rank: dict(os.environ, RANK=str(rank), WORLD_SIZE=str(len(acts)))
    ranks = [subprocess.Popen([sys.executable, __file__, act], env=variables(rank)) for rank, act in enumerate(acts)]
    for _ in acts:
        if os.wait()[1]:
            for rank in ranks:
                rank.kill()
            sys.exit(1)


if "RANK" in os.environ:
    act, *arguments = sys.argv[1].split(",")
    globals()[act](*arguments)
else:
    launch(sys.argv[1:])
