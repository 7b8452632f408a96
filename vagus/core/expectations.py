"""What must hold for a task to be done."""

from vagus.core.base import Value


class Expected(Value):
    """Files are named as in the order, or by globs."""

    writes: tuple[str, ...] = ()
    removes: tuple[str, ...] = ()
    exists: tuple[str, ...] = ()
    acts: bool = False
    """Something must have been changed, on any device."""

    def __bool__(self) -> bool:
        return bool(self.writes or self.removes or self.exists or self.acts)

    def __or__(self, other: "Expected") -> "Expected":
        return Expected(
            writes=tuple(dict.fromkeys(self.writes + other.writes)),
            removes=tuple(dict.fromkeys(self.removes + other.removes)),
            exists=tuple(dict.fromkeys(self.exists + other.exists)),
            acts=self.acts or other.acts,
        )

    def at_the_end(self) -> "Expected":
        """A file that is both written and removed may end either way."""
        both = set(self.writes) & set(self.removes)
        return Expected(
            writes=tuple(name for name in self.writes if name not in both),
            removes=tuple(name for name in self.removes if name not in both),
            exists=self.exists,
            acts=self.acts or bool(both),
        )


class Promise(Value):
    """What is stored with a plan that a model made, or that was revised on a request for help."""

    expected: Expected = Expected()
    revised_at: int | None = None
    """The step, from 0, where help revised it. What was expected and claimed before is dropped."""
