"""A process for work that holds the GIL, as finding a page's text does.

It is a new interpreter that never imports the caller's script. It has a session of its own, so
Ctrl-C reaches the parent alone, and it ends with its standard input, so it outlives no parent.
"""

import os
import pickle
import subprocess
import sys
import weakref
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import Any

from fenlei.errors import FenleiError
from fenlei.messages import Message


class Helper:
    def __init__(self) -> None:
        self._process: Any = subprocess.Popen(
            [sys.executable, "-P", "-c", f"from {__name__} import serve; serve()"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            env=os.environ | {"PYTHONPATH": os.pathsep.join(map(os.path.abspath, sys.path))},
            start_new_session=True,
            creationflags=getattr(subprocess, "CREATE_NEW_PROCESS_GROUP", 0),  # Windows' way
        )
        weakref.finalize(self, self._process.communicate)

    def map(self, function: Callable[[Any], Any], items: Sequence[Any]) -> Any:
        try:
            self._process.stdin.write(pickle.dumps((function, items)))
            self._process.stdin.flush()
            return pickle.load(self._process.stdout)
        except (EOFError, OSError, pickle.UnpicklingError) as error:
            raise FenleiError(Message("batch.worker_ended", status=self._process.wait())) from error


def serve() -> None:
    with suppress(EOFError, OSError, pickle.UnpicklingError), os.fdopen(os.dup(1), "wb") as results:
        os.dup2(2, 1)  # Whatever a library prints stays out of the results.
        while True:
            function, items = pickle.load(sys.stdin.buffer)
            results.write(pickle.dumps(list(map(function, items))))
            results.flush()
