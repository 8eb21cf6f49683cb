"""Bring a study into a workspace, and list or unlist it in params.yaml."""

import io
import re
from pathlib import Path

import yaml
lazy from ruamel.yaml import YAML, CommentedSeq, YAMLError

from biorepro._errors import InputError, some
from biorepro._files import files_in, shown, write_whole
from biorepro.study._config import PATH_KEYS, SHEET_KEYS
from biorepro.workflow._workspace import Workspace, load_yaml
from biorepro.workflow.upkeep._git import keep_out_of_git
from biorepro.workflow.upkeep._outputs import check_data_place, output_folders, own_outputs

YAML_VALUES = r"true|false|null|yes|no|on|off|inf|nan|y|n"
WINDOWS_DEVICES = r"con|prn|aux|nul|com\d|lpt\d"  # no file or folder can have these names there


def check_new_study(workspace: Workspace, name: str, data: list[Path]) -> None:
    """Refuse a name, or a place for the data, that would cost the user a file."""
    reserved = re.fullmatch(f"{YAML_VALUES}|{WINDOWS_DEVICES}", name, re.IGNORECASE)
    if reserved or not re.fullmatch(r"[A-Za-z][A-Za-z0-9_-]{0,59}", name):
        raise InputError(
            f'"{name}" cannot name a study. Start with a letter, use letters, digits, _ and -, and '
            "avoid words that YAML or Windows reserve, such as no, null and con."
        )
    if name.lower() in map(str.lower, workspace.options("study")):
        raise InputError(
            f'Study "{name}" exists, and is never overwritten. Edit conf/study/{name}.yaml, run '
            f"`biorepro remove {name}`, or choose another name."
        )
    check_data_place(workspace, name, data)
    present = {path for folder in output_folders(workspace, name) for path in files_in(folder)}
    foreign = present - set(own_outputs(workspace, name))
    if in_the_way := sorted(path for path in foreign if path.name != ".gitignore"):  # DVC's
        raise InputError(
            f'The results of a study "{name}" would go where you have files: '
            f"{some(map(shown, in_the_way))}. Choose another name, or move them."
        )


def register_study(workspace: Workspace, name: str, text: str, data: list[Path]) -> None:
    """Write a new study's file, and list it in the root pipeline."""
    with workspace.lock("studies"):
        check_new_study(workspace, name, data)  # again: another command may have taken the name
        params = workspace.root / "params.yaml"
        listing = _with_study(params, name, listed=True)
        keep_out_of_git(workspace, [*data, *output_folders(workspace, name)])
        write_whole(workspace.option_file("study", name), text)
        write_whole(params, listing)


def unlist_study(workspace: Workspace, name: str) -> None:
    """Take a study out of every pipeline that lists it."""
    with workspace.lock("studies"):
        for folder in workspace.pipelines:
            params = folder / "params.yaml"
            if name in params.read_text(encoding="utf-8"):
                write_whole(params, _with_study(params, name, listed=False))


def data_paths(workspace: Workspace, name: str) -> list[Path]:
    """List the user's files and folders that a study file names, however faulty the rest is."""
    try:
        study = load_yaml(workspace.option_file("study", name))
        block = {} if study.get("fetch") else study["data"]
        places = [workspace.root / str(block[key]) for key in PATH_KEYS if block.get(key)]
        sheets = [block.get(key) for key in SHEET_KEYS] + list(block.get("label_sheets") or [])
    except OSError, yaml.YAMLError, AttributeError, KeyError, TypeError:
        return []  # composing the study gives the message
    files = [workspace.root / str(sheet) for sheet in sheets if sheet]
    files += [parent for place in places for parent in place.parents]  # a zip that holds the data
    return [*filter(Path.exists, places), *filter(Path.is_file, files)]


def keep_studies_out_of_git(workspace: Workspace) -> None:
    """Make git ignore the data and results of every study of the user's."""
    paths = []
    for name in workspace.options("study"):
        if data := data_paths(workspace, name):
            paths += [*data, *output_folders(workspace, name)]
    with workspace.lock("studies"):
        keep_out_of_git(workspace, paths)


def yaml_editor() -> YAML:
    """Give a reader and writer of YAML that keeps comments, and spells out null."""
    editor = YAML()
    editor.representer.add_representer(
        type(None), lambda r, _: r.represent_scalar("tag:yaml.org,2002:null", "null")
    )
    return editor


def _with_study(path: Path, name: str, *, listed: bool) -> str:
    """Give the text of a params.yaml with or without a study, and with all of its comments."""
    editor, output = yaml_editor(), io.StringIO()
    editor.indent(sequence=4, offset=2)
    try:
        params = editor.load(path.read_text(encoding="utf-8-sig"))
    except (YAMLError, UnicodeDecodeError) as error:
        raise InputError(f"{shown(path)}: {' '.join(str(error).split())}") from error
    studies = params["studies"] = params.get("studies") or CommentedSeq()
    # Comments after the list belong to its last item, and must stay at its end.
    following = studies.ca.items.pop(len(studies) - 1, None)
    if listed and name not in studies:
        studies.append(name)
    if not listed and name in studies:
        del studies[studies.index(name)]
    if following and studies:
        studies.ca.items[len(studies) - 1] = following
    editor.dump(params, output)
    return output.getvalue()
