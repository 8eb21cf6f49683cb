"""Loaded into every process that the tests start: refuse and record any connection off loopback."""

import os
import sys

LOCAL = ("127.0.0.1", "::1", "localhost", None)


def refuse_the_outside(event, arguments):
    if event in ("socket.connect", "socket.sendto") and isinstance(arguments[1], tuple):
        host = arguments[1][0]
    elif event == "socket.getaddrinfo":
        host = arguments[0]
    else:
        return
    if host not in LOCAL:
        with open(os.environ["CONNECTION_LOG"], "a") as log:  # noqa: PTH123
            log.write(f"{host}\n")
        raise OSError(f"connection to {host} refused by the test")


sys.addaudithook(refuse_the_outside)
