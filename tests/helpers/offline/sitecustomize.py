"""Keeps test runs on this machine, so that none can download weights."""

import sys


def refuse_other_hosts(event, arguments):
    if event == "socket.getaddrinfo" and arguments[0] not in (None, "localhost", "127.0.0.1"):
        raise OSError(f"tests do not reach {arguments[0]}")


sys.addaudithook(refuse_other_hosts)
