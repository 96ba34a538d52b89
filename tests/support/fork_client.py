"""Stands in for the command: ``python -IS fork_client.py SOCKET MODULE ARGUMENTS...``."""

import marshal
import os
import socket
import sys

if __name__ == "__main__":
    with socket.socket(socket.AF_UNIX) as server:
        server.connect(sys.argv[1])
        socket.send_fds(server, [b"."], [0, 1, 2, os.open(".", os.O_RDONLY)])
        server.sendall(marshal.dumps((sys.argv[2:], dict(os.environ))))
        sys.exit(server.recv(1)[0])
