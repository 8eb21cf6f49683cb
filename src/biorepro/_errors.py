"""The error that users can fix, and the pieces of its messages."""

import difflib
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

MAX_SHOWN = 5


class InputError(ValueError):
    """A problem with the user's files or settings. The command line prints it with no traceback."""


@dataclass(frozen=True)
class Question:
    """Something that the data cannot settle, and that decides whether a score is right."""

    evidence: str  # what was found, and what is asked
    answers: list[str]  # each an option and its meaning, as "--drop ward  if it came afterwards"
    assumed: str = ""  # the cautious answer, which a study file without one runs with

    def __str__(self) -> str:
        return "\n     ".join([self.evidence, *self.answers])


class OpenQuestionsError(InputError):
    """The questions that must be answered before a study can start."""

    def __init__(self, questions: Sequence[Question]) -> None:
        self.questions = list(questions)
        listed = "".join(f"\n\n{n}. {question}" for n, question in enumerate(questions, 1))
        super().__init__(f"Only you can settle this. Run it again with your answers.{listed}")


def some(items: Iterable[object]) -> str:
    """List the first few items and count the rest.

    >>> some(range(7))
    '0, 1, 2, 3, 4 and 2 more'
    """
    names = [str(item) for item in items]
    shown = ", ".join(names[:MAX_SHOWN])
    return f"{shown} and {len(names) - MAX_SHOWN} more" if len(names) > MAX_SHOWN else shown


def suggest(name: str, known: Iterable[str]) -> str:
    """Write the sentence that follows an unknown name.

    >>> suggest("Diagnose", ["Age", "Diagnosis"])
    'Did you mean "Diagnosis"?'
    """
    by_key = {option.casefold(): option for option in known}
    if close := difflib.get_close_matches(name.casefold(), by_key, n=1):
        return f'Did you mean "{by_key[close[0]]}"?'
    return "Choose from " + some(f'"{option}"' for option in by_key.values()) + "."
