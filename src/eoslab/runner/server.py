"""Forks a local study's jobs from one process, so that each library is imported once and not for each job.

`python -m eoslab.runner.server FOLDER` serves until its standard input closes. It runs no job and loads no
plug-in itself. Each worker lists the modules of eoslab that it needed, and later workers start with them.
"""

import atexit
import gc
import json
import os
import select
import shutil
import signal
import socket
import subprocess
import sys
import tempfile
import threading
from contextlib import suppress
from importlib import import_module
from pathlib import Path

from eoslab.core.jobs import SERVER, module_of
from eoslab.core.progress import write_utf8
from eoslab.runner.client import MESSAGE_BYTES, STREAMS

_NEEDED = "modules"  # a file in the folder
_THREADED_LIBRARIES = ("OMP", "GOTO", "OPENBLAS", "MKL", "NUMEXPR")  # whose threads Snakemake sets for a job


def start_server() -> None:
    """Start a server that lasts as long as this process, unless an empty variable forbids it.

    Only on Linux can a process that has loaded torch safely fork.
    """
    if sys.platform != "linux" or os.environ.get(SERVER) == "":
        return
    os.environ[SERVER] = folder = tempfile.mkdtemp(prefix="eoslab-")
    environment = os.environ | {f"{library}_NUM_THREADS": "1" for library in _THREADED_LIBRARIES}
    # scikit-learn imports pyarrow, whose allocator would start a thread, and threads make a fork unsafe.
    environment["JE_ARROW_MALLOC_CONF"] = "background_thread:false"
    server = subprocess.Popen(
        [sys.executable, "-m", __name__, folder], stdin=subprocess.PIPE, env=environment
    )
    atexit.register(server.communicate)


def _import_needed(folder: Path, rule: str) -> None:
    """Import and hash the rule's module, and those that earlier workers needed, so that no worker has to."""
    from eoslab.core import fingerprint

    with suppress(Exception):  # a worker meets the same fault, and reports it
        names = [module_of(rule), *(folder / _NEEDED).read_text().split()]
        for name in names:
            import_module(name)
        fingerprint.own_files(name for name in names if not hasattr(sys.modules[name], "__path__"))
    gc.freeze()


def _reap(options: int) -> None:
    with suppress(ChildProcessError):
        while os.waitpid(-1, options)[0]:
            pass


def _serve(folder: Path) -> socket.socket | None:
    """Fork a worker for each client.

    Returns its connection in a worker, and at the end None in the server.
    """
    with socket.socket(socket.AF_UNIX) as listener:
        try:
            listener.bind(str(folder / "socket"))
        except OSError:  # the folder's path is too long for a socket, so jobs start by themselves
            return None
        listener.listen(socket.SOMAXCONN)
        (folder / _NEEDED).touch()
        import_module("eoslab.runner.job")
        while sys.stdin not in select.select([listener, sys.stdin], [], [])[0]:
            connection = listener.accept()[0]
            _import_needed(folder, connection.recv(MESSAGE_BYTES, socket.MSG_PEEK).decode().strip())
            if os.fork() == 0:
                return connection
            connection.close()
            _reap(os.WNOHANG)
    return None


def _die_with(client: socket.socket) -> None:
    with suppress(OSError):
        client.recv(1)
    os.kill(os.getpid(), signal.SIGKILL)


def _work(client: socket.socket, folder: Path) -> None:
    from eoslab.runner.job import main

    for stream, given in zip(STREAMS, socket.recv_fds(client, MESSAGE_BYTES, len(STREAMS))[1], strict=True):
        os.dup2(given, stream)
        os.close(given)
    with client.makefile() as lines:
        request = json.loads(lines.readline())
    os.chdir(request["folder"])
    os.environ.clear()
    os.environ.update(request["environment"])
    signal.signal(signal.SIGINT, signal.default_int_handler)
    signal.signal(signal.SIGTERM, signal.SIG_DFL)
    client.sendall(f"{os.getpid()}\n".encode())
    threading.Thread(target=_die_with, args=[client], daemon=True).start()

    inherited = set(sys.modules)
    try:
        status = main(request["words"])
    except SystemExit as stopped:  # as argparse does
        status = stopped.code if isinstance(stopped.code, int) else 1
    needed = [name for name in list(sys.modules) if name.startswith("eoslab.") and name not in inherited]
    with (folder / _NEEDED).open("a") as file:
        print(*needed, file=file)
    client.sendall(str(status).encode())
    if "--plugins" not in request["words"]:  # which may have open files, or other things to do at exit
        sys.stdout.flush()
        sys.stderr.flush()
        os._exit(0)  # since to unload the libraries would copy every page of them


def main(folder: Path) -> None:
    for kind in (signal.SIGINT, signal.SIGTERM):  # which end Snakemake, and so the server's input
        signal.signal(kind, signal.SIG_IGN)
    gc.disable()  # imports make millions of objects and no garbage
    write_utf8()
    if client := _serve(folder):
        _work(client, folder)
    else:
        _reap(0)
        shutil.rmtree(folder)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
