"""The `biorepro` command. Each subcommand's module is imported only when it is called."""

import atexit
import gc
import io
import os
import signal
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from importlib import import_module

from biorepro._errors import InputError
from biorepro.workflow.cli._parser import build_parser

PRIVATE = {"MLFLOW_DISABLE_TELEMETRY": "true", "MLFLOW_MODEL_CATALOG_URI": ""}
# A tracking server that is down must not hold a command up: the runs are logged next time.
DEFAULTS = {
    "MLFLOW_HTTP_REQUEST_MAX_RETRIES": "1",
    "MLFLOW_HTTP_REQUEST_TIMEOUT": "15",
    "MLFLOW_SUPPRESS_PRINTING_URL_TO_STDOUT": "true",
    "MLFLOW_DISABLE_AGENT_HINT": "true",
}


@contextmanager
def _stoppable() -> Iterator[None]:
    """End with KeyboardInterrupt on Ctrl-C or SIGTERM, even if a library makes an error of it."""
    asked = []

    def stop(number: int, frame: object) -> None:
        asked.append(number)
        raise KeyboardInterrupt

    def ask_again(lost: sys.UnraisableHookArgs) -> None:
        """An exception cannot leave a finaliser, so stop once that has ended."""
        if asked and lost.exc_type is KeyboardInterrupt:
            threading.Timer(0.01, signal.raise_signal, (asked[-1],)).start()
        else:
            hook(lost)

    hook, sys.unraisablehook = sys.unraisablehook, ask_again
    heeded = [n for n in (signal.SIGINT, signal.SIGTERM) if signal.getsignal(n) != signal.SIG_IGN]
    handlers = {number: signal.signal(number, stop) for number in heeded}
    try:
        yield
    except Exception as error:
        if asked:
            raise KeyboardInterrupt from error
        raise
    finally:
        sys.unraisablehook = hook
        for number, handler in handlers.items():
            signal.signal(number, handler)


def main(arguments: list[str] | None = None) -> int:
    """Run a command, and give its exit status. What a user can fix is told with no traceback."""
    os.environ |= PRIVATE | {key: os.environ.get(key, value) for key, value in DEFAULTS.items()}
    # Imports and MLflow make many objects, and collecting them takes a tenth of a short command.
    gc.set_threshold(100_000)
    atexit.register(gc.freeze)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # a console may lack a class's letters
    parser = build_parser()
    parsed, extra = parser.parse_known_args(arguments)
    options = vars(parsed)
    module, function = options.pop("function").rsplit(".", 1)
    try:
        if module == "pipeline._stages" and {"-m", "--multirun"} & set(extra):
            raise InputError("A stage runs one study once. Sweep with `biorepro run -m`.")
        if "overrides" in options and not any(item.startswith("-") for item in extra):
            options["overrides"] += extra  # those that came after -m
        elif extra:
            parser.error(f"unrecognized arguments: {' '.join(extra)}")
        with _stoppable():
            getattr(import_module(f"biorepro.workflow.{module}"), function)(**options)
    except InputError as error:
        print(f"Error: {error}", file=sys.stderr)
        return 1
    except OSError as error:
        where = f": {error.filename}" if error.filename else ""
        print(f"Error: {error.strerror or error}{where}. Finished work is kept.", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        print("Stopped. Finished work is kept: run the command again to go on.", file=sys.stderr)
        return 130
    return 0
