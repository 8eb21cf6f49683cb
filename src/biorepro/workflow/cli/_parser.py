"""The commands and their options. Each names the function that does its work."""

import argparse
from dataclasses import fields
from pathlib import Path

from biorepro import __version__
from biorepro.study._options import COHORT_OPTIONS, Options, flag_of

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
  n_jobs         the number of cores to use; -1 is all
  out            the folder for the results; by default one in runs/, named after the command

examples:
  biorepro run study=demo_spectra method=one_pass_knn threshold=0.99 out=runs/try
  biorepro run -m study=demo_cells method=enssl labeled_ratio=0.1,0.2 threshold=0.7,0.95"""


DATA = "a table, or a folder of spectra or cell images"
MODEL = "a study, or a model file"


class _Commands:
    """Adds commands to a parser."""

    def __init__(self, parser: argparse.ArgumentParser) -> None:
        self._parsers = parser.add_subparsers(title="commands", metavar="COMMAND", required=True)

    def add(self, name: str, function: str, text: str, epilog: str = "") -> argparse.ArgumentParser:
        command = self._parsers.add_parser(
            name,
            help=text,
            description=f"{text[0].upper()}{text[1:]}.",
            epilog=epilog,
            formatter_class=argparse.RawDescriptionHelpFormatter,
        )
        command.set_defaults(function=function)
        return command


def build_parser() -> argparse.ArgumentParser:
    """Describe the command line."""
    parser = argparse.ArgumentParser(
        prog="biorepro",
        description="Reproduce three biomedical classification papers, and run their methods on "
        "your own data without leakage. Start with `biorepro analyse`, or run a workspace's "
        "pipeline with `dvc repro`.",
    )
    parser.add_argument("--version", action="version", version=f"biorepro {__version__}")
    commands = _Commands(parser)
    _study_commands(commands)
    _model_commands(commands)
    _pipeline_commands(commands)
    return parser


def _add_options(command: argparse.ArgumentParser, only: tuple[str, ...] = ()) -> None:
    for option in fields(Options):
        if only and option.name not in only:
            continue
        flag, text = f"--{flag_of(option)}", option.metadata["help"]
        if option.type is bool:
            command.add_argument(flag, action="store_true", help=text)
            continue
        repeatable = option.default_factory in (list, dict)
        command.add_argument(
            flag,
            dest=option.name,
            metavar=option.metadata["metavar"],
            action="append" if repeatable else "store",
            help=f"{text} (repeatable)" if repeatable else text,
        )


def _study_commands(commands: _Commands) -> None:
    analyse = commands.add(
        "analyse", "cli.studies._analyse.analyse", "go from your data to a report and a model"
    )
    analyse.add_argument("path", type=Path, help=DATA)
    analyse.add_argument(
        "--out", type=Path, metavar="DIR", help="by default, a new folder named after the data"
    )
    _add_options(analyse)

    init = commands.add(
        "init", "cli.workspace._init.init", "make a workspace, or bring one up to date"
    )
    init.add_argument("folder", type=Path, nargs="?", default=Path(), help="by default, this one")

    add = commands.add("add", "cli.studies._add.add", "add your data to the workspace as a study")
    add.add_argument("name", help="the new study's name")
    add.add_argument("path", type=Path, help=DATA)
    _add_options(add)

    commands.add(
        "list", "cli.workspace._list.list_studies", "list the studies, with their headlines"
    )
    remove = commands.add(
        "remove",
        "cli.workspace._remove.remove",
        "remove a study and its results, but never its raw data",
    )
    remove.add_argument("name", help="the study")

    suggest = commands.add(
        "suggest", "cli.studies._suggest.suggest", "choose which unlabeled samples to label next"
    )
    suggest.add_argument("name", help="the study")
    suggest.add_argument("-n", type=int, default=20, help="how many (default: %(default)s)")
    suggest.add_argument("--out", type=Path, metavar="DIR", required=True, help="a new folder")

    manuscript = commands.add(
        "manuscript", "cli.studies._manuscript.manuscript", "write a study's results as a Word file"
    )
    manuscript.add_argument("name", help="a study, or a folder of results")
    manuscript.add_argument("--out", type=Path, metavar="FILE.docx", required=True)


def _model_commands(commands: _Commands) -> None:
    method = "fit this method of conf/method, in place of the saved auto"
    export = commands.add(
        "export", "cli.studies._predict.export", "save a study's model as one file"
    )
    export.add_argument("name", help="the study")
    export.add_argument("--out", type=Path, metavar="FILE", required=True, help="a new file")
    export.add_argument("--method", help=method)

    predict = commands.add(
        "predict", "cli.studies._predict.predict", "apply a model to new samples"
    )
    predict.add_argument("name", metavar="NAME|FILE", help=MODEL)
    predict.add_argument("path", type=Path, help="a table, a spectrum or image, or a folder")
    predict.add_argument(
        "--out", type=Path, default=Path("predictions.csv"), help="default: %(default)s"
    )
    predict.add_argument("--method", help=method)
    _add_options(predict, only=("sheet",))
    for flag, text in (
        ("--explain", "name the features that moved each prediction"),
        ("--by-patient", "give one prediction, or one count of cells, for each patient"),
        ("--all-cells", "find every white cell in each image"),
    ):
        predict.add_argument(flag, action="store_true", help=text)
    predict.add_argument(
        "--adapt", type=Path, metavar="FOLDER", help="unlabeled cells of mixed types from this lab"
    )

    validate = commands.add(
        "validate", "cli.studies._analyse.validate", "score a model on another labeled cohort"
    )
    validate.add_argument("name", metavar="NAME|FILE", help=MODEL)
    validate.add_argument("path", type=Path, help=DATA)
    validate.add_argument(
        "--out", type=Path, metavar="DIR", help="by default, a new folder named after the data"
    )
    _add_options(validate, only=COHORT_OPTIONS)


def _pipeline_commands(commands: _Commands) -> None:
    run = commands.add(
        "run", "cli.workspace._run.run", "run one setting, a table or a sweep", RUN_KEYS
    )
    run.add_argument("overrides", nargs="*", metavar="KEY=VALUE", help="Hydra overrides")
    run.add_argument("-m", "--multirun", action="store_true", help="sweep over lists of values")

    ui = commands.add("ui", "cli.workspace._ui.ui", "browse and compare runs in MLflow")
    ui.add_argument("study", nargs="?", help="by default, the study of the latest run")
    ui.add_argument("--port", type=int, default=5050, help="default: %(default)s")
    ui.add_argument("--no-browser", action="store_true", help="only print the address")

    verify = commands.add(
        "verify",
        "cli.workspace._verify.verify",
        "rerun the paper studies and compare with their reports",
    )
    verify.add_argument("studies", nargs="*", metavar="STUDY", help="by default, all of them")
    verify.add_argument(
        "--tolerance", type=float, default=0.02, help="on accuracy (default: %(default)s)"
    )

    commands.add("configure", "pipeline._configure.configure", "DVC stage: check every study")
    for name, text in (
        ("fetch", "download or simulate a study's raw files"),
        ("preprocess", "read the raw files into a data set"),
        ("train", "run a study's trials and fit its final model"),
        ("evaluate", "score the trials and write the report"),
    ):
        stage = commands.add(name, f"pipeline._stages.{name}", f"DVC stage: {text}")
        stage.add_argument("overrides", nargs="*", metavar="study=NAME")
    commands.add("track", "pipeline._finish.finish", "DVC stage: log the results to MLflow")
