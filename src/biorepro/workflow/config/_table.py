"""A workspace's own methods and protocols."""

from biorepro import study
from biorepro._errors import InputError
from biorepro._files import shown
from biorepro.study import About, Job, Method, Order, Protocol
from biorepro.workflow._workspace import Workspace
from biorepro.workflow.config._compose import checked, read_yaml, require_option


class Catalogue(study.Catalogue):
    """The files in a workspace's conf folder, and any bundled method that is newer than it."""

    def __init__(self, workspace: Workspace) -> None:
        super().__init__()
        self._workspace = workspace

    def read_method(self, name: str) -> Method:
        if name not in self._workspace.options("method") and name in study.bundled_names("method"):
            return super().read_method(name)
        path = require_option(self._workspace, "method", name)
        config = read_yaml(path)
        if "_target_" not in config:
            raise InputError(f"{shown(path)} needs a line `_target_: module.EstimatorClass`.")
        return checked(About, {"title": name} | config.pop("about", {}), shown(path)), config

    def read_protocol(self, name: str) -> Protocol:
        path = require_option(self._workspace, "protocol", name)
        return checked(Protocol, read_yaml(path), shown(path))


def check_keys_are_used(jobs: list[Job], orders: list[Order]) -> None:
    """Refuse a `base` or `threshold` that reaches no method of any table."""
    for key in ("base", "threshold"):
        asked = {getattr(job.choice, key) for job in jobs} - {None}
        if asked - {getattr(order.setting, key) for order in orders}:
            raise InputError(f"No method in the table takes a {key}. Leave that key out.")
