"""Ambient sound in a format that the headset's FMOD plays: Ogg Vorbis, WAV or MP3."""

import io

from hslview.formats.codecs.sound import SoundBytes
from hslview.formats.errors import FormatError
from hslview.formats.findings import Code, Finding, Severity
from hslview.formats.reading import limits
from hslview.formats.scene import Sound

CONVERTED = Code(
    "sound-converted",
    Severity.INFO,
    "Opus or FLAC sound is converted to 16-bit WAV, at most stereo.",
)
_HEADER = 512
_FRAMES_AT_ONCE = 1 << 16


def playable(sound: Sound, findings: list[Finding]) -> bytes:
    data = sound.data
    head = data[:_HEADER]
    vorbis = head.startswith(b"OggS") and b"\x01vorbis" in head
    mp3 = head.startswith(b"ID3") or (head[:1] == b"\xff" and head[1:2] >= b"\xe0")
    if vorbis or mp3 or (head.startswith(b"RIFF") and head[8:12] == b"WAVE"):
        return data
    converted = _as_wav(data)
    findings.append(CONVERTED(f"{sound.name} is converted to WAV, of {len(converted):,} bytes"))
    return converted


def _as_wav(data: bytes) -> bytes:
    import soundfile

    output = io.BytesIO()
    try:
        with soundfile.SoundFile(SoundBytes(data)) as source:
            channels = source.channels if source.channels <= 2 else 1
            with soundfile.SoundFile(
                output, "w", source.samplerate, channels, "PCM_16", format="WAV"
            ) as wav:
                while len(block := source.read(_FRAMES_AT_ONCE, "float32", always_2d=True)):
                    limits.ENTRY_BYTES.check(output.tell())
                    # Ogg and FLAC order surround channels differently, so they are mixed evenly.
                    mixed = block if channels == source.channels else block.mean(axis=1)
                    wav.write(mixed.clip(-1, 1))
    except soundfile.SoundFileError as error:
        raise FormatError("the sound cannot be decoded") from error
    return output.getvalue()
