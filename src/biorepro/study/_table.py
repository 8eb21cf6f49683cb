"""Expand a study's table, or one chosen method, into settings with their estimators."""

from dataclasses import dataclass, replace
from itertools import product
from string import Template
from typing import Any

from biorepro._errors import InputError, some
from biorepro.evaluation import Plan, Setting
from biorepro.study._catalogue import Catalogue
from biorepro.study._config import Choice, Entry, Job, StudyConfig

MAX_PERMUTATIONS = 10_000


@dataclass(frozen=True)
class Order:
    """A setting, with the trials that it needs."""

    setting: Setting
    plans: list[Plan]  # one for each seed, then one for each permutation
    family: str  # orders of one family share their fits


def expand(catalogue: Catalogue, job: Job) -> list[Order]:
    """List a job's settings: its one method, or else the study's table with the job's keys."""
    study, choice = job.study, job.choice
    if choice.seed < 0 or choice.n_jobs == 0 or not 0 <= choice.permutations <= MAX_PERMUTATIONS:
        raise InputError(
            f"Use a seed of 0 or more, an n_jobs other than 0, and 0 to {MAX_PERMUTATIONS:,} "
            "permutations."
        )
    for name in [*_listed(study.main.get("method", [])), *_listed(study.main.get("base") or [])]:
        catalogue.method(name)
    if choice.method:
        hidden = catalogue.method(choice.method)[0].semi_supervised and study.labeled_ratios
        ratio = study.labeled_ratios[0] if hidden else [None]
        entries = [Entry(choice.method, None, None, ratio, "strict", choice.options)]
    elif choice.options:
        raise InputError("method.KEY and base.KEY change one method: name it, as method=NAME.")
    else:
        entries = study.table
    orders = {}
    for entry in entries:
        for method in _listed(entry.method):
            # In a whole table, a key reaches the methods that can use it.
            base, threshold = entry.base, entry.threshold
            if choice.method or catalogue.takes(method, "base"):
                base = _first(choice.base, base)
            if choice.method or catalogue.takes(method, "threshold"):
                threshold = _first(choice.threshold, threshold)
            ratios = _first(choice.labeled_ratio, entry.labeled_ratio, study.labeled_ratios or None)
            protocols = _first(choice.protocol, entry.protocol, study.protocols)
            for point in product(*map(_listed, (protocols, base, ratios, threshold))):
                order = _order(catalogue, job, method, entry.options, *point)
                orders[order.setting.name] = order
    if not orders:
        raise InputError(
            f"conf/study/{study.name}.yaml has no `table`. Add one, or give method=NAME."
        )
    return list(orders.values())


def final_order(catalogue: Catalogue, study: StudyConfig, method: str, seed: int) -> Order:
    """Give a method as its first strict row of the study's table has it, or by its defaults."""
    table = expand(catalogue, Job(study, Choice(seed=seed))) if study.table else []
    rows = [o for o in table if o.setting.matches({"method": method, "protocol": "strict"})]
    return (rows or expand(catalogue, Job(study, Choice(method=method, seed=seed))))[0]


def _order(
    catalogue: Catalogue,
    job: Job,
    method: str,
    options: dict[str, Any],
    protocol: str,
    base: str | None,
    ratio: float | None,
    threshold: float | None,
) -> Order:
    study, choice = job.study, job.choice
    about, rules = catalogue.method(method)[0], catalogue.protocol(protocol)
    if protocol not in study.protocols:
        raise InputError(
            f'Study "{study.name}" has no protocol "{protocol}", only {some(study.protocols)}. '
            "The paper protocol repeats a paper's flaws, so it exists only in the paper studies."
        )
    if ratio is not None and not (isinstance(ratio, int | float) and 0 < ratio <= 1):
        raise InputError(
            f"labeled_ratio is {ratio}. It must be above 0 and at most 1, such as 0.1."
        )
    flawed = about.two_stage and rules.oversample_first
    needs_positive = study.specificity or study.sensitivity or method == "panel"
    changed = [job.variant, *(f"{key}={value}" for key, value in options.items())]
    wanted = Setting(
        protocol=protocol,
        method=method,
        base=base,
        labeled_ratio=ratio,
        threshold=threshold,
        options=" ".join(filter(None, changed)),
        seed=choice.seed,
    )
    setting = _configure(catalogue, study, wanted, options)
    plan = Plan(
        design=study.design,
        seed=0,
        grouped=rules.grouped,
        oversample_first=flawed,
        labeled_ratio=ratio,
        normal=study.normal,
        positive=study.positive if needs_positive else None,
        specificity=study.specificity,
        sensitivity=study.sensitivity,
    )
    # Distinct roots give disjoint seeds, so that runs at seed 0 and 1 share no trial.
    plans = [replace(plan, seed=(1000 * choice.seed + i) % 2**31) for i in range(study.n_seeds)]
    if method == "auto":
        plans[0] = replace(plans[0], examine=True)
    if choice.method or method == "auto" or (setting.matches(study.main) and study.main):
        shuffles = 0 if setting.baseline else choice.permutations
        plans += [replace(plans[0], permutation=i + 1, examine=False) for i in range(shuffles)]
    return Order(setting, plans, about.shares or method)


def _configure(
    catalogue: Catalogue, study: StudyConfig, setting: Setting, options: dict[str, Any]
) -> Setting:
    """Complete a setting with its defaults, its estimator and its words."""
    method = setting.method
    about, config = catalogue.method(method)
    for key in ("base", "threshold"):
        if getattr(setting, key) is not None and not catalogue.takes(method, key):
            raise InputError(f'Method "{method}" takes no {key}. Leave that key out.')
    if about.two_stage and study.normal is None:
        raise InputError(
            f'Method "{method}" needs a normal class: set `normal` in conf/study/{study.name}.yaml.'
        )
    setting = replace(setting, base=setting.base or about.base)
    config, title, description = dict(config), about.title, about.description
    if setting.base:
        base_about, base_config = catalogue.method(setting.base)
        if base_about.base or base_about.semi_supervised:
            raise InputError(f'"{setting.base}" cannot be a base learner. Try knn or naive_bayes.')
        config["estimator"] = base_config | base_about.as_base
    for adjustment in study.adjust:
        if setting.matches(adjustment.where):
            config |= adjustment.set
    default = config.get("threshold")
    if setting.threshold is not None:
        config["threshold"] = setting.threshold
    for key, value in options.items():
        if key.startswith("estimator."):
            if not setting.base:
                raise InputError(f'Method "{method}" takes no base. Leave base.KEY out.')
            config["estimator"] = config["estimator"] | {key.partition(".")[2]: value}
        else:
            config[key] = value
    title, description = (Template(text).safe_substitute(config) for text in (title, description))
    if setting.base:
        base_title = Template(base_about.title).safe_substitute(config["estimator"])
        base_words = Template(base_about.description).safe_substitute(config["estimator"])
        title, description = f"{title} ({base_title})", f"{description} {base_words}".strip()
    return replace(
        setting,
        threshold=config.get("threshold"),
        swept=config.get("threshold") != default,
        title=title,
        description=description,
        estimator=config,
        baseline=about.baseline,
    )


def _listed(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [value]


def _first(*values: Any) -> Any:
    return next((value for value in values if value is not None), None)
