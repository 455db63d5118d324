"""What Echolith raises and warns when the fault is in the input, not in the program."""

LONGEST_PROBLEM = 600


class EcholithError(Exception):
    """A user's mistake. The message names the place, the fault and the remedy."""


class FieldError(EcholithError, ValueError):
    """A fault in one field of a model. Whoever read the file adds the line."""

    def __init__(self, field: tuple[str | int, ...], problem: str) -> None:
        super().__init__(field, problem)
        self.field = field
        self.problem = problem

    def __str__(self) -> str:
        name = "".join(f"[{part}]" if isinstance(part, int) else f".{part}" for part in self.field)
        return f"{name.removeprefix('.')}: {self.problem}" if name else self.problem


class EcholithWarning(UserWarning):
    """The job runs, but may not mean what its author wanted."""


def abridged(problem: str) -> str:
    """A message that quotes a huge piece of input loses its middle, and keeps its remedy."""
    half = LONGEST_PROBLEM // 2
    return problem if len(problem) <= LONGEST_PROBLEM else f"{problem[:half]} ... {problem[-half:]}"
