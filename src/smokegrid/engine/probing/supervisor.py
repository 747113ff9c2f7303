"""Starts a cell's interpreters, one at a time, and leaves no process of theirs behind.

It runs as a script, outside the cell. Each request on standard input is answered by two lines: the
process id, and then the exit status. When standard input closes, as it does if the harness is
killed, everything below this process is killed too.
"""

import marshal
import os
import resource
import select
import signal
import sys

PR_SET_CHILD_SUBREAPER = 36


def main() -> None:
    adopt_orphans()
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    signals = watch_signals()
    while True:
        try:
            request = marshal.load(sys.stdin.buffer)
        except EOFError:
            return
        child = spawn(*request)
        try:
            print(child, flush=True)
            status = wait(child, signals)
        finally:
            kill_descendants(child)
        if status is None:
            return
        print(status, flush=True)


def adopt_orphans() -> None:
    """Keep daemons among our descendants. Outside Linux, only the process group is reached."""
    if sys.platform == "linux":
        import ctypes

        ctypes.CDLL(None).prctl(PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)


def watch_signals() -> int:
    """Return a pipe that gets a byte when a child ends or this process is told to stop."""
    reader, writer = os.pipe()
    os.set_blocking(writer, False)
    signal.set_wakeup_fd(writer)
    watched = {signal.SIGCHLD, signal.SIGTERM}
    for number in watched:
        signal.signal(number, lambda *_: None)
    signal.pthread_sigmask(signal.SIG_UNBLOCK, watched)
    return reader


def spawn(command: list[str], variables: dict[str, str], cwd: str, folder: str) -> int:
    """Start ``command`` in a group of its own, with its output going to the pipes in ``folder``."""
    os.chdir(cwd)
    return os.posix_spawn(
        command[0],
        command,
        variables,
        file_actions=[
            (os.POSIX_SPAWN_OPEN, 0, os.devnull, os.O_RDONLY, 0),
            (os.POSIX_SPAWN_OPEN, 1, f"{folder}/stdout", os.O_WRONLY, 0),
            (os.POSIX_SPAWN_OPEN, 2, f"{folder}/stderr", os.O_WRONLY, 0),
        ],
        setpgroup=0,
        setsigmask=(),
        setsigdef=signal.valid_signals() - {signal.SIGKILL, signal.SIGSTOP},
    )


def wait(child: int, signals: int) -> int | None:
    """The child's exit status, or None if this process has to stop first."""
    while True:
        ended, status = os.waitpid(child, os.WNOHANG)
        if ended:
            return os.waitstatus_to_exitcode(status)
        readable = select.select([0, signals], [], [])[0]
        if 0 in readable or signal.SIGTERM in os.read(signals, 256):
            return None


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


if __name__ == "__main__":
    main()
