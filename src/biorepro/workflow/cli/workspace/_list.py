"""`biorepro list`: each study, its data, its headline, and whether that is current."""

from biorepro._errors import InputError
from biorepro.report import read_headline
from biorepro.study import Fetch
from biorepro.workflow._workspace import Workspace
from biorepro.workflow.config._compose import read_params
from biorepro.workflow.config._table import Catalogue
from biorepro.workflow.pipeline._configure import StudyInputs, compose_inputs, data_name
from biorepro.workflow.pipeline._finish import print_table
from biorepro.workflow.pipeline._summary import Summary
from biorepro.workflow.tracking._local import repair_paths


def list_studies() -> None:
    """Print a line for each study that is in a pipeline, has a report, or is the user's own."""
    workspace = Workspace.find()
    repair_paths(workspace)
    catalogue = Catalogue(workspace)
    choices = {folder: read_params(workspace.at(folder)) for folder in workspace.pipelines}
    pipelines = {name: folder for folder in reversed(choices) for name in choices[folder].studies}
    rows, errors, unused = [["study", "data", "state", "headline"]], [], []
    for name in sorted({*workspace.options("study"), *pipelines}):
        folder = pipelines.get(name, workspace.root)
        pipeline = workspace.at(folder)
        headline = read_headline(workspace.report(name))
        try:
            inputs = compose_inputs(pipeline, catalogue, choices[folder], name)
        except InputError as error:
            rows.append([name, "-", "faulty", headline or "-"])
            errors.append(str(error))
            continue
        if name not in pipelines and inputs.job.study.fetch != Fetch() and not headline:
            unused.append(name)
            continue
        state = _state(pipeline, inputs, bool(headline)) if name in pipelines else "not listed"
        rows.append([name, data_name(inputs.job.study), state, headline or "-"])
        if inputs.error:
            errors.append(inputs.error)
    print_table(rows)
    for error_text in errors:
        print(f"\n{error_text}")
    if unused:
        print(f"\nBundled, and not listed in params.yaml: {', '.join(unused)}.")


def _state(pipeline: Workspace, inputs: StudyInputs, has_report: bool) -> str:
    summary = Summary.read(pipeline, inputs.job.study.name)
    if inputs.error:
        return "data missing"
    if summary and summary.inputs == inputs.digest:
        if summary.error or summary.failures:
            return "failed"
        if has_report:
            return "current"
    return "outdated" if has_report else "not run"
