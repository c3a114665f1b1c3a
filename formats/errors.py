"""The exceptions that hslview raises on purpose. Any other is a bug."""


class HslviewError(Exception):
    """Something the user can mend. The message is one line: the file, the cause, what to do."""


class FormatError(HslviewError):
    """Bytes that are damaged, past a limit, or of a kind that is not supported."""

    def __init__(self, cause: str, *, offset: int | None = None) -> None:
        super().__init__(cause if offset is None else f"{cause} (at byte {offset})")
        self.offset = offset
