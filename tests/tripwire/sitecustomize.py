"""Loaded by every Python process that a test starts. Logs each address that it reaches for, and refuses far ones.

It also stands in for files that crash or hang the decoder.
"""

import os
import signal
import sys
import time

NEAR = {*(f"127.0.0.{n}" for n in range(1, 20)), "::1", "localhost", "0.0.0.0", "", None}


def watch(event, args):
    if event == "open" and str(args[0]).endswith("crashes-the-decoder.mp4") and "worker" in sys.argv[0]:
        os.kill(os.getpid(), signal.SIGKILL)
    if event == "open" and str(args[0]).endswith("hangs-the-decoder.mp4") and "worker" in sys.argv[0]:
        time.sleep(3600)
    if event in ("socket.connect", "socket.sendto") and isinstance(args[1], tuple):
        host = args[1][0]
    elif event in ("socket.getaddrinfo", "socket.gethostbyname"):
        host = args[0].decode() if isinstance(args[0], bytes) else args[0]
    else:
        return
    log = os.open(os.environ["TRIPWIRE_LOG"], os.O_WRONLY | os.O_APPEND | os.O_CREAT)
    os.write(log, f"{'near' if host in NEAR else 'far'} {host} {sys.argv[:1]}\n".encode())
    os.close(log)
    if host not in NEAR:
        raise OSError(f"the tests allow no connection to {host}")


sys.addaudithook(watch)
