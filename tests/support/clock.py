"""Moving the time of day of chosen servers, and not the machine's."""


class ShiftedClock:
    """Start a server with `env=clock.env`. Servers that share one jump together."""

    def __init__(self, folder):
        self._file = folder / "clock-offset"
        self.env = {"THOUGHTBOX_CLOCK_OFFSET_FILE": str(self._file)}
        self.set_offset(0)

    def set_offset(self, seconds):
        staged = self._file.with_suffix(".new")
        staged.write_text(str(seconds))
        staged.replace(self._file)
