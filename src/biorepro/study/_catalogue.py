"""The methods and protocols that a study's table can name."""

from typing import Any

import yaml

from biorepro._digests import PACKAGE
from biorepro._errors import InputError, suggest
from biorepro.study._config import About, Protocol

# A wheel carries the repository's configuration in its own folder: see pyproject.toml.
TEMPLATE = PACKAGE / "template" if (PACKAGE / "template").is_dir() else PACKAGE.parents[1]

# What a method says of itself, and its estimator's configuration.
type Method = tuple[About, dict[str, Any]]


class Catalogue:
    """The methods and protocols that come with biorepro. Each file is read once."""

    def __init__(self) -> None:
        self._methods: dict[str, Method] = {}
        self._protocols: dict[str, Protocol] = {}

    def method(self, name: str) -> Method:
        """Give a method by its name."""
        if name not in self._methods:
            self._methods[name] = self.read_method(str(name))
        return self._methods[name]

    def protocol(self, name: str) -> Protocol:
        """Give what a protocol does."""
        if name not in self._protocols:
            self._protocols[name] = self.read_protocol(str(name))
        return self._protocols[name]

    def takes(self, method: str, key: str) -> bool:
        """Tell whether a method can use `base` or `threshold`."""
        about, config = self.method(method)
        return about.base is not None if key == "base" else key in config

    def read_method(self, name: str) -> Method:
        """Read a method's file."""
        config = _read_bundled("method", name)
        return About(**config.pop("about")), config

    def read_protocol(self, name: str) -> Protocol:
        """Read a protocol's file."""
        return Protocol(**_read_bundled("protocol", name))


def bundled_names(group: str) -> list[str]:
    """List the methods or protocols that come with biorepro."""
    return sorted(path.stem for path in (TEMPLATE / "conf" / group).glob("*.yaml"))


def _read_bundled(group: str, name: str) -> dict[str, Any]:
    if name not in (known := bundled_names(group)):
        raise InputError(f'There is no {group} "{name}". {suggest(name, known)}')
    return yaml.safe_load((TEMPLATE / "conf" / group / f"{name}.yaml").read_bytes())
