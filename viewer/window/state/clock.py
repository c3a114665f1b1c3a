"""The clock that both panes share."""

import math
from dataclasses import dataclass

FRAME_RATE = 30  # of the headset's vertex animation
SPEEDS = (0.1, 0.25, 0.5, 1.0, 2.0, 4.0)


@dataclass
class Clock:
    """The animation time. It never wraps, so a loop of the wrong length shows as drift."""

    time: float = 0.0
    speed: float = 1.0
    playing: bool = True

    def advance(self, seconds: float) -> None:
        if self.playing:
            self.time += seconds * self.speed

    def seek(self, time: float) -> None:
        self.time, self.playing = max(time, 0.0), False

    @property
    def frame(self) -> int:
        return math.floor(self.time * FRAME_RATE + 1e-3)

    def step(self, frames: int) -> None:
        """Pause and move by whole frames. From between two, one step back goes to the earlier."""
        start = self.frame if frames > 0 else math.ceil(self.time * FRAME_RATE - 1e-3)
        self.seek((start + frames) / FRAME_RATE)

    def faster(self) -> None:
        self.speed = next((each for each in SPEEDS if each > self.speed), self.speed)

    def slower(self) -> None:
        self.speed = next((each for each in SPEEDS[::-1] if each < self.speed), self.speed)
