"""From files and Hydra overrides to checked configuration."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, fields, replace
from itertools import islice, product
from pathlib import Path
from typing import Any, cast, get_origin, get_type_hints

import yaml
from hydra import compose, initialize_config_dir
from hydra.core.config_store import ConfigStore
from hydra.core.override_parser.overrides_parser import OverridesParser
from hydra.core.override_parser.types import Override, Transformer
from hydra.errors import HydraException
from omegaconf import DictConfig, OmegaConf
from omegaconf.errors import ConfigAttributeError, ConfigKeyError, OmegaConfBaseException

from biorepro._errors import InputError, suggest
from biorepro._files import shown
from biorepro.study import Choice, Job, StudyConfig
from biorepro.workflow._workspace import Workspace

SHAPES = {list: "a list, as [a, b]", dict: "pairs, as {a: x, b: y}"}
MAX_JOBS = 10_000
BY_VALUE = [f.name for f in fields(Choice) if f.name not in ("studies", "options")]


@dataclass
class Root:
    """What Hydra composes."""

    study: StudyConfig = field(default_factory=StudyConfig)
    batch: int = 0  # tells a launcher's job which trials are its own


ConfigStore.instance().store(name="schema", node=Root)


@contextmanager
def explained(where: str) -> Iterator[None]:
    """Turn the errors of YAML, OmegaConf and Hydra into one line that says where to look."""
    try:
        yield
    except (OmegaConfBaseException, HydraException, yaml.YAMLError, UnicodeDecodeError) as error:
        cause: BaseException = error
        if isinstance(error, HydraException) and isinstance(
            error.__context__, OmegaConfBaseException
        ):
            cause = error.__context__
        known = getattr(getattr(cause, "object_type", None), "__dataclass_fields__", None)
        if isinstance(cause, ConfigKeyError | ConfigAttributeError) and known:
            text = f'there is no key "{cause.key}". {suggest(str(cause.key), known)}'
        elif isinstance(cause, OmegaConfBaseException):
            text = f'{str(cause).splitlines()[0]} (key "{cause.full_key}").'
        else:
            text = " ".join(str(cause).split("\n\n")[0].split())
        raise InputError(f"{where}: {text}") from error


def checked[T](schema: type[T], values: Any, where: str) -> T:
    """Build a dataclass from plain values, refusing unknown keys and wrong types."""
    types = get_type_hints(schema)
    for key, value in values.items():
        kind = get_origin(types.get(key))
        if kind in SHAPES and not isinstance(value, kind):
            raise InputError(f'{where}: "{key}" takes {SHAPES[kind]}.')
    with explained(where):
        return cast(T, OmegaConf.to_object(OmegaConf.merge(OmegaConf.structured(schema), values)))


def literal(value: Any) -> Any:
    """Escape users' text, such as a column named ``${HOME}``, so that OmegaConf leaves it alone."""
    if isinstance(value, dict):
        return {key: literal(item) for key, item in value.items()}
    if isinstance(value, list):
        return [literal(item) for item in value]
    return re.sub(r"(\\*)\$\{", r"\1\1\\${", value) if isinstance(value, str) else value


def read_yaml(path: Path) -> dict[str, Any]:
    """Read a file of keys and values."""
    with explained(shown(path)):
        values = OmegaConf.to_container(OmegaConf.load(path))
    if not isinstance(values, dict):
        raise InputError(f"{shown(path)} must hold lines of the form `key: value`.")
    return cast(dict[str, Any], values)


def read_params(workspace: Workspace) -> Choice:
    """Read the current pipeline's params.yaml."""
    values = read_yaml(workspace.params)
    values["studies"] = values.get("studies") or []  # YAML reads an emptied list as null
    return checked(Choice, values, shown(workspace.params))


def require_option(workspace: Workspace, group: str, name: str) -> Path:
    """Give the file of a study, method or protocol, which must exist."""
    if name not in (known := workspace.options(group)):
        raise InputError(f'There is no {group} "{name}" in conf/{group}. {suggest(name, known)}')
    return workspace.option_file(group, name)


@contextmanager
def hydra_config(workspace: Workspace, overrides: list[str]) -> Iterator[DictConfig]:
    """Compose conf/config.yaml, and keep Hydra ready for as long as the block runs."""
    with initialize_config_dir(str(workspace.root / "conf"), "biorepro", version_base="1.3"):
        yield compose("config", overrides, return_hydra_config=True)


def compose_study(workspace: Workspace, name: str, *overrides: str) -> StudyConfig:
    """Compose one study file, with overrides such as ``study.design.n_splits=3``."""
    where = shown(require_option(workspace, "study", name))
    with explained(where), hydra_config(workspace, [f"study={name}", *overrides]) as config:
        study = cast(StudyConfig, OmegaConf.to_object(config.study))
    study.name, study.title = name, study.title or name
    try:
        study.check()
    except InputError as error:
        raise InputError(f"{where}: {error}") from error
    return study


def compose_jobs(workspace: Workspace, arguments: list[str], *, multirun: bool) -> list[Job]:
    """Expand overrides into jobs. A study is composed once, however many values are swept."""
    axes = _parse(arguments, multirun)
    if "study" not in axes:
        known = ", ".join(workspace.options("study"))
        raise InputError(f"Name a study, as study=NAME. This workspace has: {known}.")
    params, studies, jobs = read_params(workspace), {}, []
    for point in product(*axes.values()):
        values, options, edits = {}, dict(params.options), []
        for key, (text, value) in zip(axes, point, strict=True):
            group, _, option = key.lstrip("+").partition(".")
            if group == "study":
                edits += [f"{key}={text}"] if option else []
            elif option:
                options[f"estimator.{option}" if group == "base" else option] = value
            else:
                values[group] = value
        name = point[list(axes).index("study")][0]
        if (name, *edits) not in studies:
            studies[name, *edits] = compose_study(workspace, name, *edits)
        variant = " ".join(edit.lstrip("+").removeprefix("study.") for edit in edits)
        jobs.append(Job(studies[name, *edits], replace(params, **values, options=options), variant))
    return jobs


def _parse(arguments: list[str], multirun: bool) -> dict[str, list[tuple[str, Any]]]:
    """Give each key's values, as Hydra's text and as Python values."""
    parser, axes, n_jobs = OverridesParser.create(), {}, 1
    for argument in arguments:
        try:
            override = parser.parse_override(argument)
        except HydraException as error:
            raise InputError(
                f'"{argument}" is not an override. Write KEY=VALUE, and quote a value that has '
                "spaces, brackets or accents, as \"KEY='VALUE'\"."
            ) from error
        key = override.get_key_element()
        group, _, option = key.lstrip("+").partition(".")
        if group not in (["study", "method", "base"] if option else ["study", *BY_VALUE]):
            raise InputError(
                f'There is no key "{key}". {suggest(key, ["study", "out", *BY_VALUE])}'
            )
        if not override.is_sweep_override():
            texts = [override.get_value_element_as_str()]
        elif not multirun:
            raise InputError(f'"{argument}" has several values. Sweep them with `biorepro run -m`.')
        elif override.is_discrete_sweep() and not argument.partition("=")[2].startswith("glob("):
            values = islice(override.sweep_iterator(Transformer.str), MAX_JOBS + 1)
            texts = list(dict.fromkeys(map(str, values)))
        else:
            raise InputError(f'"{argument}": sweep a list, as a,b,c or range(start,stop,step).')
        if not 0 < (n_jobs := n_jobs * len(texts)) <= MAX_JOBS:
            raise InputError(f"A sweep must have 1 to {MAX_JOBS:,} jobs. Check {argument}.")
        axes[key] = [(text, _typed(key, parser.parse_override(f"key={text}"))) for text in texts]
    return axes


def _typed(key: str, override: Override) -> Any:
    """Check one value of a sweep, which is far cheaper than checking each job that has it."""
    group, _, option = key.lstrip("+").partition(".")
    if group == "study":
        return None  # it is composed from the text
    if option:
        return checked(Choice, {"options": {option: override.value()}}, "Override").options[option]
    return getattr(checked(Choice, {group: override.value()}, "Override"), group)
