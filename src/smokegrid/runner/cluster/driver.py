"""The process that is Ray's driver: reads a plan, and writes events until every cell is settled.

It is not the command's own process, since Ray takes over a driver's signals, writes to its
terminal, and ends it on the spot when the head node is lost.
"""

import os
import socket
import threading
from typing import IO
from urllib.parse import urlsplit

import msgspec

from smokegrid.errors import BadInputError
from smokegrid.runner.cluster.dispatch import Dispatcher
from smokegrid.runner.cluster.link import RayLink
from smokegrid.runner.cluster.messages import UNREACHABLE, Event, Failed, Notice, Plan
from smokegrid.runner.cluster.relay import receive, send
from smokegrid.text import one_line


def main() -> None:
    orders, events = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)
    plan = msgspec.msgpack.decode(receive(orders), type=Plan)
    threading.Thread(target=_leave_with_the_command, args=(orders,), daemon=True).start()

    def tell(event: Event) -> None:
        send(events, msgspec.msgpack.encode(event))

    failing = UNREACHABLE
    try:
        _knock(plan.address)
        link = RayLink(plan.address)
        failing = "the Ray cluster was lost"
        tell(Notice())
        Dispatcher(link, plan, tell).run()
    except BadInputError as error:
        tell(Failed(str(error), mistake=True))
    except Exception as error:  # Ray's words name hosts, so only the terminal gets them
        tell(Notice(one_line(f"{type(error).__name__}: {error}", 800)))
        cause = error.strerror if isinstance(error, OSError) else None
        tell(Failed(f"{failing}: {cause or type(error).__name__}"))
    events.close()


def _knock(address: str) -> None:
    """Ray would try a wrong address for minutes."""
    parts = urlsplit(address if "://" in address else f"//{address}")
    if parts.port:
        socket.create_connection((parts.hostname, parts.port), timeout=20).close()


def _leave_with_the_command(orders: IO[bytes]) -> None:
    """Ray ends a job's tasks when its driver has gone."""
    orders.read()
    os._exit(1)


if __name__ == "__main__":
    main()
