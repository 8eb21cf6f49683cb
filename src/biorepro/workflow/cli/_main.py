"""The `biorepro` command. Each subcommand's module is imported only when it is called."""

import argparse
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
from pathlib import Path

from biorepro._errors import InputError

PRIVATE = {"MLFLOW_DISABLE_TELEMETRY": "true", "MLFLOW_MODEL_CATALOG_URI": ""}
# A tracking server that is down must not hold a command up: the runs are logged next time.
DEFAULTS = {
    "MLFLOW_HTTP_REQUEST_MAX_RETRIES": "1",
    "MLFLOW_HTTP_REQUEST_TIMEOUT": "15",
    "MLFLOW_SUPPRESS_PRINTING_URL_TO_STDOUT": "true",
    "MLFLOW_DISABLE_AGENT_HINT": "true",
}
RUN_KEYS = """keys:
  study          a file in conf/study (required); study.KEY=VALUE changes one of its keys
  method         a file in conf/method; without it, the study's whole table runs
  base           the base learner of a self-labelled or two-stage method
  method.KEY     any other parameter of the method; base.KEY for its base learner
  protocol       strict (the default) or, in the paper studies, paper
  labeled_ratio  the share of training samples that keep their label, above 0 and up to 1
  threshold      the similarity for one_pass_knn, the confidence for enssl and self_training
  seed           the root of all random choices
  permutations   the number of label shuffles for a permutation test
  n_jobs         the number of worker processes; -1 uses every core
  out            the folder for the results; by default one in runs/, named after the command

examples:
  biorepro run study=demo_spectra method=one_pass_knn threshold=0.99 out=runs/try
  biorepro run -m study=demo_cells method=enssl labeled_ratio=0.1,0.2 threshold=0.7,0.95"""


def build_parser() -> argparse.ArgumentParser:
    """Describe the command line."""
    parser = argparse.ArgumentParser(
        prog="biorepro",
        description="Reproduce three biomedical classification papers, and run their methods on "
        "your own data without leakage. Run the pipeline itself with `dvc repro`.",
    )
    commands = parser.add_subparsers(title="commands", metavar="COMMAND", required=True)

    def command(name: str, function: str, text: str, epilog: str = "") -> argparse.ArgumentParser:
        sub = commands.add_parser(
            name,
            help=text,
            description=f"{text[0].upper()}{text[1:]}.",
            epilog=epilog,
            formatter_class=argparse.RawDescriptionHelpFormatter,
        )
        sub.set_defaults(function=function)
        return sub

    init = command("init", "cli._init.init", "make a workspace with the bundled studies")
    init.add_argument("folder", type=Path, nargs="?", default=Path(), help="by default, this one")

    add = command(
        "add", "cli._add.add", "add a table, or a folder of spectra or cell images, as a study"
    )
    add.add_argument("name", help="the new study's name")
    add.add_argument("path", type=Path, help="a csv, tsv, txt, xlsx, xls or arff file, or a folder")
    add.add_argument("--label", metavar="COL", help="the column that holds the class")
    add.add_argument("--group", metavar="COL", help="the column that names the patient")
    for option, metavar, text in (
        ("--batch", "COL", "a site or batch column: audited, and never a feature"),
        ("--drop", "COL", "a column to leave out"),
        ("--keep", "COL", "a column to use even if it looks unsafe"),
        ("--nominal", "COL", "a column of numbers that are codes, not amounts"),
        ("--missing", "TEXT", "a text that means a gap"),
        ("--exclude", "CLASS", "a class to leave out"),
    ):
        add.add_argument(
            option, metavar=metavar, action="append", default=[], help=f"{text} (repeatable)"
        )
    add.add_argument(
        "--decimal",
        choices=".,",
        metavar="MARK",
        help="a point or comma, if the file leaves it in doubt",
    )
    add.add_argument("--positive", metavar="CLASS", help="the class that sensitivity refers to")
    add.add_argument(
        "--normal", metavar="CLASS", help="the class that the two-stage method sets apart"
    )
    add.add_argument(
        "--sheet", metavar="S", help="a workbook's worksheet, or a folder's sample sheet"
    )
    add.add_argument(
        "--test", metavar="T", help="a fixed test set: COL=VALUE, or a second file or folder"
    )

    predict = command(
        "predict", "cli._predict.predict", "apply a study's final model to new samples"
    )
    predict.add_argument("name", help="the study")
    predict.add_argument(
        "path", type=Path, help="a table, a spectrum or image, or a folder of them"
    )
    predict.add_argument(
        "--out", type=Path, default=Path("predictions.csv"), help="default: %(default)s"
    )
    predict.add_argument("--method", default="auto", help="a file in conf/method (default: auto)")

    run = command("run", "cli._run.run", "run one setting, a study's table or a sweep", RUN_KEYS)
    run.add_argument("overrides", nargs="*", metavar="KEY=VALUE", help="Hydra overrides")
    run.add_argument("-m", "--multirun", action="store_true", help="sweep over lists of values")

    ui = command("ui", "cli._ui.ui", "browse and compare runs in MLflow")
    ui.add_argument("study", nargs="?", help="by default, the study of the latest run")
    ui.add_argument("--port", type=int, default=5050, help="default: %(default)s")
    ui.add_argument("--no-browser", action="store_true", help="only print the address")

    verify = command(
        "verify", "cli._verify.verify", "rerun the paper studies and compare with their reports"
    )
    verify.add_argument("studies", nargs="*", metavar="STUDY", help="by default, all of them")
    verify.add_argument(
        "--tolerance", type=float, default=0.02, help="on accuracy (default: %(default)s)"
    )

    command(
        "configure", "pipeline._stages.configure", "DVC stage: check the settings of every study"
    )
    for name, text in (
        ("fetch", "download or simulate a study's raw files"),
        ("preprocess", "read the raw files into a data set"),
        ("train", "run a study's trials and fit its final model"),
        ("evaluate", "score the trials and write the report"),
    ):
        stage = command(name, f"pipeline._stages.{name}", f"DVC stage: {text}")
        stage.add_argument("overrides", nargs="*", metavar="study=NAME")
    command("track", "pipeline._finish.finish", "DVC stage: log the results to MLflow")
    return parser


def key_compiled_code() -> None:
    """Numba recompiles when a function's own file changes, but not when one that it calls does."""
    from biorepro._digests import PACKAGE, code_digest

    folder = PACKAGE / "__pycache__" / f"numba-{code_digest('methods/weka')}"
    os.environ.setdefault("NUMBA_CACHE_DIR", str(folder))


@contextmanager
def _stoppable() -> Iterator[None]:
    """End with KeyboardInterrupt on Ctrl-C or SIGTERM, even if a library makes an error of it."""
    asked = []

    def stop(number: int, frame: object) -> None:
        asked.append(number)
        raise KeyboardInterrupt

    def ask_again(lost: "sys.UnraisableHookArgs") -> None:
        """An exception cannot leave a finaliser, so stop once that has ended."""
        if asked and lost.exc_type is KeyboardInterrupt:
            threading.Timer(0.01, os.kill, (os.getpid(), asked[-1])).start()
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
    key_compiled_code()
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
