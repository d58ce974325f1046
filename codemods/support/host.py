"""Two small functions that mmengine did not take over."""

import getpass
import socket
import time


def get_host_info() -> str:
    """``user@host``, or nothing where the user has no name, as in some containers."""
    try:
        return f"{getpass.getuser()}@{socket.gethostname()}"
    except (KeyError, OSError):
        return ""


def get_time_str() -> str:
    return time.strftime("%Y%m%d_%H%M%S")
