"""The home's ambience. pyglet's audio is loaded only for a home that has some."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from hslview.formats.scene import Sound

if TYPE_CHECKING:
    from pyglet.media import Player

_MOST_VOICES = 8


class Ambience:
    """Plays a home's looping sounds. Without an audio device pyglet is silent."""

    def __init__(self) -> None:
        self._sounds: Sequence[Sound] = []
        self.players: list[Player] = []

    def follow(self, sounds: Sequence[Sound], *, playing: bool) -> None:
        """Play or pause these sounds. Raises FormatError, once, if one cannot be decoded."""
        if sounds != self._sounds:
            self.release()
            if playing:
                self._sounds = sounds
                for sound in sounds[:_MOST_VOICES]:
                    self._add(sound)
        for player in self.players:
            if playing and not player.playing:
                player.play()
            elif player.playing and not playing:
                player.pause()

    def release(self) -> None:
        self._sounds = []
        while self.players:
            self.players.pop().delete()

    def _add(self, sound: Sound) -> None:
        from pyglet.media import Player

        from hslview.viewer.window.system.sound_loop import Loop

        source, player = Loop(sound), Player()
        player.volume = min(max(sound.volume, 0), 1)
        player.queue(source)
        self.players.append(player)
