"""The options of `add` and `analyse`, defined once for the command line and for Python."""

from dataclasses import Field, dataclass, fields
from os import PathLike, fspath
from typing import Any, Self

from biorepro._errors import InputError, suggest
from biorepro.data._hints import Hints, single

# Those that describe a new cohort, and change nothing about a model.
COHORT_OPTIONS = (
    *("label", "label_pattern", "class_names", "exclude", "group", "patient_pattern"),
    *("independent", "batch", "missing", "decimal", "sheet", "long", "compare", "subgroup"),
    *("keep", "positive", "prevalence"),
)


@dataclass(frozen=True, kw_only=True)
class Options(Hints):
    """How to read a user's data, and what to ask of it. Each is a key of the study file."""

    positive: str | None = single("CLASS", "the class that sensitivity refers to")
    normal: str | None = single("CLASS", "the class that the two-stage method sets apart")
    specificity: float | None = single("S", "choose the cut-off for this specificity, such as 0.9")
    sensitivity: float | None = single("S", "choose the cut-off for this sensitivity")
    prevalence: float | None = single("P", "the prevalence for predictive values and net benefit")

    @classmethod
    def of(cls, keywords: dict[str, Any]) -> Self:
        """Check keywords. A repeatable option takes one value or several."""
        known = {name: f for f in fields(cls) for name in (f.name, flag_of(f))}
        values = {}
        for name, value in keywords.items():
            if name not in known:
                raise InputError(f'There is no option "{name}". {suggest(name, known)}')
            if value is not None:
                values[known[name].name] = _convert(known[name], value)
        return cls(**values)


def flag_of(option: Field[Any]) -> str:
    """Give an option's name on the command line, without its dashes."""
    return option.metadata.get("flag", option.name).replace("_", "-")


def _convert(option: Field[Any], value: Any) -> Any:
    if option.type is bool:
        return bool(value)
    if option.type == float | None:
        try:
            return float(value)
        except TypeError, ValueError:
            raise InputError(f'{option.name} is "{value}". Give a share, such as 0.9.') from None
    if option.default_factory not in (list, dict):
        return fspath(value) if isinstance(value, PathLike) else str(value)
    if isinstance(value, dict):
        pairs = [(str(key), str(item)) for key, item in value.items()]
        return dict(pairs) if option.default_factory is dict else list(map("=".join, pairs))
    several = hasattr(value, "__iter__") and not isinstance(value, str)
    texts = [str(item) for item in (value if several else [value])]
    return texts if option.default_factory is list else dict(map(_old_and_new, texts))


def _old_and_new(text: str) -> tuple[str, str]:
    old, _, new = text.rpartition("=")
    if not (old.strip() and new.strip()):
        raise InputError(f'--class takes OLD=NEW, and not "{text}".')
    return old.strip(), new.strip()
