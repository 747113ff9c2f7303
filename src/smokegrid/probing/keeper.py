"""Starts one interpreter, reports how it ended, and leaves no process of its behind.

Run as a script: ``keeper.py FOLDER COMMAND...``, with the command's environment in
``FOLDER/environment``. When standard input closes, as it does if the harness is killed, everything
below this process is killed too.
"""

import marshal
import os
import resource
import select
import signal
import sys

PR_SET_CHILD_SUBREAPER = 36


def main(folder: str, *command: str) -> None:
    adopt_orphans()
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    woken, waker = os.pipe()
    os.set_blocking(waker, False)
    signal.set_wakeup_fd(waker)
    watched = {signal.SIGCHLD, signal.SIGTERM}
    for number in watched:
        signal.signal(number, lambda *_: None)
    signal.pthread_sigmask(signal.SIG_UNBLOCK, watched)
    with open(f"{folder}/environment", "rb") as file:
        environment = marshal.load(file)
    child = os.posix_spawn(
        command[0],
        command,
        environment,
        file_actions=[
            (os.POSIX_SPAWN_OPEN, 0, os.devnull, os.O_RDONLY, 0),
            (os.POSIX_SPAWN_OPEN, 1, f"{folder}/out", os.O_WRONLY, 0),
            (os.POSIX_SPAWN_OPEN, 2, f"{folder}/err", os.O_WRONLY, 0),
        ],
        setpgroup=0,
        setsigmask=(),
        setsigdef=signal.valid_signals() - {signal.SIGKILL, signal.SIGSTOP},
    )
    try:
        tell(folder, "pid", child)
        while not (ended := os.waitpid(child, os.WNOHANG))[0]:
            if 0 in select.select([0, woken], [], [])[0] or signal.SIGTERM in os.read(woken, 256):
                return
    finally:
        kill_descendants(child)
    tell(folder, "status", os.waitstatus_to_exitcode(ended[1]))


def adopt_orphans() -> None:
    """On Linux a daemon then stays our descendant. Elsewhere only its process group is reached."""
    if sys.platform == "linux":
        import ctypes

        ctypes.CDLL(None).prctl(PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)


def kill_descendants(group: int) -> None:
    kill(-group)
    try:
        while True:
            if not os.waitpid(-1, os.WNOHANG)[0]:
                for pid in children():
                    kill(pid)
                os.waitpid(-1, 0)
    except ChildProcessError:
        return


def children() -> list[int]:
    found = []
    for name in filter(str.isdigit, os.listdir("/proc") if os.path.isdir("/proc") else []):
        try:
            with open(f"/proc/{name}/stat", "rb") as file:
                if int(file.read().rpartition(b")")[2].split()[1]) == os.getpid():
                    found.append(int(name))
        except (OSError, IndexError):
            continue
    return found


def kill(pid: int) -> None:
    try:
        os.kill(pid, signal.SIGKILL)
    except OSError:
        return


def tell(folder: str, name: str, number: int) -> None:
    with open(f"{folder}/{name}.new", "w") as file:
        file.write(str(number))
    os.rename(f"{folder}/{name}.new", f"{folder}/{name}")
    os.write(os.open(f"{folder}/../bell", os.O_RDWR | os.O_NONBLOCK), b".")


if __name__ == "__main__":
    main(*sys.argv[1:])
