"""Log a study's results. Import it late: MLflow is slow to load."""

import json
import time
from contextlib import suppress
from functools import cached_property
from tempfile import TemporaryDirectory

import numpy as np
from mlflow import MlflowClient
from mlflow.entities import Dataset, DatasetInput, Experiment, Metric, Param, Run, RunTag
from tqdm import tqdm
lazy from dulwich.errors import NotGitRepository
lazy from dulwich.repo import Repo
lazy from mlflow.pyfunc import save_model

from biorepro import __version__
from biorepro._digests import digest
from biorepro.report import confusion_svg
from biorepro.workflow._workspace import Workspace
from biorepro.workflow.cache._usage import seconds_taken
from biorepro.workflow.tracking._local import artifact_location, named_server
from biorepro.workflow.tracking._records import (
    CURRENT,
    KEY,
    MODEL,
    PIPELINE,
    SETTING,
    SWEEP,
    Delivery,
    Logged,
    Record,
)
from biorepro.workflow.tracking._store import STORE_ERRORS, all_runs
from biorepro.workflow.tracking._view import VIEW, VIEW_TAG, describe_run, describe_study
lazy from biorepro.model import load_model

MILLISECONDS = 1000  # in a second
NOTE = "mlflow.note.content"
OUR_NOTE = "biorepro.note"  # a hash of the description that we wrote, so that a user's edit stays


class Logger:
    """Brings a store in line with one delivery."""

    def __init__(self, workspace: Workspace, client: MlflowClient, delivery: Delivery) -> None:
        self.workspace, self.client, self.delivery = workspace, client, delivery
        # Reports and errors can name samples and quote values, so they never go to a server.
        self.is_local = named_server(workspace) is None
        self.experiment = self._open_experiment()
        self._report_holder: str | None = None

    def log(self) -> int:
        """Log the records that have no whole run yet, mark what is current, and count the new."""
        logged = [
            Logged(run_id=run.info.run_id, status=run.info.status, tags=run.data.tags)
            for run in all_runs(self.client, self.experiment)
        ]
        changes = self.delivery.changes(logged)
        for record, run_id in tqdm(
            changes.to_log, "Logging", unit="run", disable=None, leave=False
        ):
            self._complete(self.client.get_run(run_id) if run_id else self._begin(record), record)
        for run_id, tags in changes.to_tag.items():
            self.client.log_batch(run_id, tags=[RunTag(*item) for item in tags.items()])
        return len(changes.to_log)

    def _open_experiment(self) -> str:
        client, study = self.client, self.delivery.study
        if (experiment := client.get_experiment_by_name(study)) is None:
            location = artifact_location(self.workspace, study) if self.is_local else None
            tags = {"mlflow.experimentKind": "custom_model_development"}
            experiment = client.get_experiment(client.create_experiment(study, location, tags))
        elif experiment.lifecycle_stage != "active":
            # MLflow restores every run with it, and forgets which were deleted one by one.
            client.restore_experiment(experiment.experiment_id)
            for run in all_runs(client, experiment.experiment_id):
                client.delete_run(run.info.run_id)
        is_main = self.delivery.sweep == PIPELINE
        present(client, experiment, self.delivery.headline if is_main else None)
        return str(experiment.experiment_id)

    def _begin(self, record: Record) -> Run:
        delivery = self.delivery
        tags = record.tags | self._origin | {SWEEP: delivery.sweep} | delivery.marks
        tags |= {KEY: record.key, SETTING: record.setting}
        if record.error and self.is_local:
            tags["error"] = record.error
        start = round(MILLISECONDS * time.time()) - self._duration(record)
        return self.client.create_run(self.experiment, start, tags, record.name)

    def _complete(self, run: Run, record: Record) -> None:
        """Fill a run. One that a killed command left open, or that lacks its model, goes on."""
        client, run_id = self.client, run.info.run_id
        end = run.info.start_time + self._duration(record)
        try:
            if NOTE not in run.data.tags:
                self._log_results(run_id, record, end)
            if record.model:
                self._log_model(run_id, record.model)
        except STORE_ERRORS:
            with suppress(*STORE_ERRORS):
                client.set_terminated(run_id, "KILLED", end)
            raise
        client.set_terminated(run_id, record.status, end)

    def _log_results(self, run_id: str, record: Record, end: int) -> None:
        client, delivery = self.client, self.delivery
        for name, matrix in record.confusions.items():
            picture = confusion_svg(matrix["classes"], np.array(matrix["counts"]), record.setting)
            client.log_text(run_id, picture, f"{name}.svg")
            client.log_text(run_id, json.dumps(matrix), f"{name}.json")
        report = self.workspace.root / delivery.report
        if self.is_local and not self._report_holder and report.exists():
            client.log_artifact(run_id, str(report))  # once: the other runs link to this copy
            self._report_holder = run_id
        source = json.dumps({"uri": delivery.data})
        data = Dataset(delivery.study, record.tags["data_hash"], "local", source)
        client.log_inputs(run_id, [DatasetInput(data)])
        note = describe_run(self.experiment, delivery, record, self._report_holder)
        client.log_batch(
            run_id,
            [Metric(name, value, end, 0) for name, value in record.metrics.items()],
            [Param(*item) for item in record.params.items()],
            [RunTag(NOTE, note)],
        )

    def _log_model(self, run_id: str, model_hash: str) -> None:
        path = self.workspace.root / self.delivery.model
        if not path.exists() or load_model(path).hash != model_hash:
            return  # replaced while this delivery waited for its store
        with TemporaryDirectory() as folder:
            save_model(
                folder,
                loader_module="biorepro.workflow.tracking.pyfunc",
                data_path=str(path),
                pip_requirements=[f"biorepro=={__version__}"],
            )
            self.client.log_artifacts(run_id, folder, "model")
        self.client.set_tag(run_id, MODEL, model_hash)

    def _duration(self, record: Record) -> int:
        return round(MILLISECONDS * seconds_taken(self.workspace, record.trials))

    @cached_property
    def _origin(self) -> dict[str, str]:
        """The tags that say where a run came from."""
        delivery = self.delivery
        tags = {"data": delivery.data, "report": delivery.report, "command": delivery.command}
        tags |= {"mlflow.source.name": delivery.command, "mlflow.source.type": "LOCAL"}
        tags["version"] = __version__
        with suppress(NotGitRepository, KeyError), Repo.discover(self.workspace.root) as repository:
            tags["mlflow.source.git.commit"] = repository.head().decode()  # KeyError: none yet
        return tags


def present(client: MlflowClient, experiment: Experiment, headline: str | None = None) -> None:
    """Give an experiment its view and description, and mark runs from before the tag `current`."""
    number, tags = experiment.experiment_id, experiment.tags
    if tags.get(VIEW_TAG) != VIEW:
        seen = set()
        for run in all_runs(client, number):
            if KEY in run.data.tags and CURRENT not in run.data.tags:
                is_newest = run.info.run_name not in seen
                client.set_tag(run.info.run_id, CURRENT, "true" if is_newest else "false")
            seen.add(run.info.run_name)
        client.set_experiment_tag(number, VIEW_TAG, VIEW)
    note = describe_study(number, headline or "")
    unedited = tags.get(OUR_NOTE) == digest(tags.get(NOTE))
    if NOTE not in tags or (unedited and headline is not None and tags[NOTE] != note):
        client.set_experiment_tag(number, NOTE, note)
        client.set_experiment_tag(number, OUR_NOTE, digest(note))
