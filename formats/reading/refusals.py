"""What to tell someone whose file no reader recognises: the cause, and what to do."""

from hslview.formats.reading.archive_files import Archive
from hslview.formats.support.arrays import Buffer

_OTHER_ARCHIVES = {
    b"7z\xbc\xaf\x27\x1c": "7z",
    b"Rar!\x1a\x07": "RAR",
    b"\x1f\x8b": "gzip",
    b"\xfd7zXZ": "xz",
    b"\x28\xb5\x2f\xfd": "Zstandard",
}
_OTHER_MODELS = {b"BLENDER": "a Blender file", b"Kaydara FBX": "an FBX file"}
_WHAT_OPENS = "give a home's APK, scene.zip or .ovrscene, or a glTF file"


def file_refusal(data: Buffer) -> str:
    head = bytes(data[:1024])
    if not head:
        return "the file is empty; download or export it again"
    if not head.strip(b"\0"):
        return "the file starts with nothing but zeros, as after a broken download; get it again"
    if any(tag in head.lower() for tag in (b"<!doctype html", b"<html", b"<head", b"<body")):
        return "this is a web page (HTML), not a home; open it in a browser and download the file"
    if head.startswith(b"version https://git-lfs"):
        return "this is a Git LFS pointer, not the file itself; fetch it with `git lfs pull`"
    for magic, kind in _OTHER_ARCHIVES.items():
        if head.startswith(magic):
            return f"this is a {kind} archive, and only zip is read; unpack it and open the folder"
    for magic, kind in _OTHER_MODELS.items():
        if head.startswith(magic):
            return f"this is {kind}; export it as glTF and open that"
    return f"this is not a kind of file that hslview reads; {_WHAT_OPENS}"


def archive_refusal(files: Archive) -> str:
    if not files.names:
        return f"it is empty; {_WHAT_OPENS}"
    if files.is_android_app:
        return "this is a game or an app, not a home: it has no assets/scene.zip; give a home's APK"
    if files.ending("models.json"):
        return (
            "this is the .ovrscene layout from before glTF (models.json and models.bin), "
            "which is not read; export the model as glTF"
        )
    if len(files.names) == 1 and files.head(files.names[0]).startswith(tuple(_OTHER_ARCHIVES)):
        return f"{files.names[0]}: {file_refusal(files.head(files.names[0]))}"
    return f"there is no home among its files; {_WHAT_OPENS}"
