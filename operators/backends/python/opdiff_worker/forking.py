"""A parent worker has imported its framework and runs nothing. It forks workers on request."""

import os
import socket
import sys

from .messages import CHANNEL_FD, LIFELINE_FD, VERSION, Message, encode

# `fork` comes with these descriptors, which the new worker puts in the place of its own.
FORKED_FDS = (CHANNEL_FD, 1, LIFELINE_FD)


def fork_orphan() -> int:
    """Like os.fork(), but the process in between ends, so that opdiff inherits the new one."""
    read_end, write_end = os.pipe()
    between = os.fork()
    if between == 0 and (orphan := os.fork()) != 0:
        os.write(write_end, b"%d" % orphan)
        os._exit(0)
    os.close(write_end)
    with open(read_end, "rb") as pipe:
        if between == 0:
            return 0
        os.waitpid(between, 0)
        return int(pipe.read())


def serve_forks(channel: socket.socket) -> None:
    """Returns in each forked worker. The parent exits when opdiff hangs up."""
    sys.stdout.flush()
    greeting = Message("hello", [("protocol", VERSION), ("forks", 1)])
    channel.sendall(encode(greeting))
    while received := socket.recv_fds(channel, 64, len(FORKED_FDS))[1]:
        pid = fork_orphan()
        for descriptor, place in zip(received, FORKED_FDS, strict=True):
            if pid == 0:
                os.dup2(descriptor, place)
            os.close(descriptor)
        if pid == 0:
            os.dup2(1, 2)
            return
        channel.sendall(encode(Message("forked", [("pid", pid)])))
    os._exit(0)
