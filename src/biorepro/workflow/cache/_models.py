"""A study's model in its workspace. Only `dvc repro` replaces it."""

from dataclasses import asdict, dataclass, replace
from functools import partial
from pathlib import Path

from biorepro import study as studies
from biorepro._digests import code_digest, digest
from biorepro._errors import InputError
from biorepro._files import write_whole
from biorepro.evaluation import evaluate
from biorepro.model import Model, Origin, load_model
from biorepro.study import Order, StudyConfig, final_order
from biorepro.workflow._workspace import Workspace
from biorepro.workflow.cache._fingerprint import estimator_inputs
from biorepro.workflow.cache._prepare import Prepared, fetch_inputs, prepare
from biorepro.workflow.cache._trials import TrialSet, instantiate_estimator
from biorepro.workflow.config._compose import compose_study, read_params
from biorepro.workflow.config._table import Catalogue
from biorepro.workflow.upkeep._outputs import OLD_MODEL

KEPT = "The saved model is used all the same: `dvc repro` fits a new one."


@dataclass(frozen=True)
class FinalFit:
    """The work of fitting a study's model. Calling it leaves the model in the cache."""

    workspace: Workspace
    study: StudyConfig
    data: Path  # the folder of a `Prepared`
    order: Order

    def __call__(self) -> None:
        if not (cached := self._cached()).exists():
            write_whole(cached, self.fit().to_bytes())

    def fit(self) -> Model:
        """Fit on all of the study's samples, outside any fixed test set."""
        build = partial(instantiate_estimator, self.workspace)
        model = studies.fit_model(self.study, Prepared(self.data).dataset, self.order, build)
        study_hash = _study_hash(self.workspace, self.study, self.order)
        return replace(model, origin=replace(model.origin, study_hash=study_hash))

    def model(self) -> Model:
        """Give the model, with its held-out scores."""
        self()
        return self.with_scores(load_model(self._cached()))

    def with_scores(self, model: Model) -> Model:
        """Add the held-out scores of the model's setting, running its trials if need be."""
        prepared = Prepared(self.data)
        plans = [plan for plan in self.order.plans if not plan.permutation]
        trials = TrialSet(self.workspace, prepared, [replace(self.order, plans=plans)])
        for batch in trials.missing():
            batch()
        finished, _ = trials.collect(self.workspace.cache / "trials")
        return studies.with_scores(model, evaluate(self.study.about, prepared.dataset, finished))

    def _cached(self) -> Path:
        inputs = [
            Prepared(self.data).digest,
            estimator_inputs(self.workspace, self.order.setting.estimator),
            asdict(self.study),
            _study_hash(self.workspace, self.study, self.order),
            code_digest("model", "study", "evaluation"),
        ]
        return self.workspace.cache / "models" / f"{digest(inputs)}.model"


def final_fit(workspace: Workspace, name: str, method: str) -> FinalFit:
    """Read a study's present data, ready to fit one of its methods."""
    study, choice = compose_study(workspace, name), read_params(workspace)
    order = final_order(Catalogue(workspace), study, method, choice.seed)
    prepared = prepare(workspace, study, choice.n_jobs)
    studies.check_study(study, prepared.dataset)
    return FinalFit(workspace, study, prepared.folder, order)


def open_saved(workspace: Workspace, name: str) -> Model | None:
    """Open a study's model, if it has one, and say so if the study has changed since."""
    paths = [workspace.model(name), workspace.model(name).with_name(OLD_MODEL)]
    if not (path := next(filter(Path.exists, paths), None)):
        compose_study(workspace, name)  # a misspelt name is an error
        return None
    model = load_model(path)
    try:
        study = compose_study(workspace, name)
        if not model.origin.study:  # format 1 does not say where it came from
            origin = Origin(study=name, simulated=study.simulated, positive=study.positive)
            model = replace(model, origin=origin)
        order = final_order(Catalogue(workspace), study, "auto", read_params(workspace).seed)
        present = _study_hash(workspace, study, order)
    except InputError:
        print("The study's file or data cannot be read, so the saved model is used as it is.")
        return model
    if not model.origin.study_hash:
        print(f"This model is from an earlier release, and the study may have changed. {KEPT}")
    elif model.origin.study_hash != present:
        print(f"The study's data or settings have changed since this model was fitted. {KEPT}")
    return model


def _study_hash(workspace: Workspace, study: StudyConfig, order: Order) -> str:
    """Hash what a user can change about a model. An upgrade is no change to the study."""
    files = fetch_inputs(workspace, study).get("files")
    rule = [study.normal, order.plans[0].positive, study.specificity, study.sensitivity]
    return digest([files, study.data, order.setting.estimator, order.setting.seed, rule])
