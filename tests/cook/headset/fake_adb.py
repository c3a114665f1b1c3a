"""A stand-in for the adb program, which keeps a headset in a folder and can fail at any step.

It knows only the commands that other tools are known to use, with their quirks: carriage returns,
`Failure` with exit status 0, split APKs, and no update by another signer. It imports nothing of
hslview's. As a program: `fake_adb.py FOLDER [adb's arguments]`.
"""

import hashlib
import json
import re
import shlex
import shutil
import struct
import sys
import zipfile
from pathlib import Path

HAVEN = "com.meta.shell.env.footprint.haven2025"
SETUP_HOME = "com.meta.environment.prod.nuxd"
SHELL = "com.oculus.vrshell"
DEFAULTS = {
    "devices": {"1WMHH000000001": "device"},
    "maker": "Oculus",
    "root": False,
    "system": [SETUP_HOME],  # packages that cannot be removed
    "stubborn": False,  # only `pm uninstall --user 0` removes a package
    "selected": f"apk://{HAVEN}/assets/scene.zip",
    "asleep": False,
    "reactions": [],  # the lines to log at each coming reload, in place of a success
    "refuses": [],  # hashes of files that cannot be installed
    "log": [],
    "pid": 4000,
    "calls": [],
    "faults": {},  # by the number of the call: unplug, unplug-after, fail, garble
}


def line(pid, text, level="I"):
    return f"12-29 10:00:00.000 {level}/Shell   ({pid:5}): {text}"


def package_of(apk):
    """Find the package name among the manifest's strings."""
    with zipfile.ZipFile(apk) as archive:
        strings = archive.read("AndroidManifest.xml").replace(b"\0\0", b"\n\0").replace(b"\0", b"")
    names = re.findall(rb"com\.[\w.]+", strings)
    return [name.decode() for name in names if not re.search(b"_package|android", name)][-1]


def signer_of(apk):
    """Return the public key, which ends the signing block's one signer."""
    data = Path(apk).read_bytes()
    end = data.rfind(b"APK Sig Block 42") - 8
    return data[end - 294 : end] if end > 0 and struct.unpack_from("<Q", data, end)[0] else None


class FakeHeadset:
    def __init__(self, folder):
        self.folder = Path(folder)
        stored = self.folder / "state.json"
        self.state = json.loads(stored.read_bytes() if stored.exists() else json.dumps(DEFAULTS))

    def save(self):
        (self.folder / "state.json").write_text(json.dumps(self.state), "utf-8")

    def files(self, package):
        return {each.name: each.read_bytes() for each in self._paths(package)}

    def put(self, package, files):
        shutil.rmtree(self.folder / "app" / package, ignore_errors=True)
        for name, data in files.items():
            (self.folder / "app" / package).mkdir(parents=True, exist_ok=True)
            (self.folder / "app" / package / name).write_bytes(data)

    def run(self, words):
        """Return the exit status, standard output and standard error."""
        state, serial = self.state, None
        if words[0] == "-s":
            serial, words = words[1], words[2:]
        self.fault = state["faults"].get(str(len(state["calls"])))
        state["calls"].append(" ".join(words))
        if self.fault == "unplug":
            state["devices"] = {}
        if words == ["devices", "-l"]:
            listed = (
                f"{name}   {how} usb:1-1 model:Quest_3" for name, how in state["devices"].items()
            )
            return (
                0,
                "\n".join(["* daemon started successfully", "List of devices attached", *listed]),
                "",
            )
        if state["devices"].get(serial) != "device":
            return 1, "", f"adb: device '{serial}' not found\n"
        if self.fault == "fail":
            return (
                (0, "Failure [INSTALL_FAILED_INTERNAL_ERROR]\n", "")
                if "install" in words[0]
                else (1, "", "cmd: Can't find service\n")
            )
        answer = (
            self._shell(shlex.split(" ".join(words[1:])))
            if words[0] == "shell"
            else self._host(words)
        )
        if self.fault == "unplug-after":
            state["devices"] = {}
            return 1, "", "error: closed\n"
        return (1, "", "") if answer is None else (0, f"{answer}\n".replace("\n", "\r\n"), "")

    def _host(self, words):
        match words:
            case ["get-state"]:
                return "device"
            case ["pull", path, target]:
                data = (
                    self.folder / "app" / path.split("/")[-2].split("-")[0] / path.split("/")[-1]
                ).read_bytes()
                Path(target).write_bytes(self._garbled(data))
                return f"{path}: 1 file pulled"
            case ["install" | "install-multiple", "-r", "-d", "-g", *files]:
                return self._install([Path(each) for each in files])
            case ["uninstall", package]:
                return (
                    "Failure [DELETE_FAILED]" if self.state["stubborn"] else self._remove(package)
                )
            case ["logcat", "-c"]:
                self.state["log"] = []
                return ""
            case ["logcat", "-d", "-v", "time", "-t", "6000"]:
                return "\n".join(self.state["log"])
            case ["logcat", "-d", "-v", "time", "-b", "crash"]:
                return "\n".join(each for each in self.state["log"] if " F/" in each)
        raise AssertionError(f"adb {words} is not known to work")

    def _shell(self, words, root=False):
        state = self.state
        match words:
            case ["getprop", name]:
                known = {"ro.product.manufacturer": state["maker"], "ro.product.model": "Quest 3"}
                return (known | {"ro.serialno": "1WMHH000000001"}).get(name, "")
            case ["id"]:
                return "uid=0(root)" if root else "uid=2000(shell) gid=2000(shell)"
            case ["su", "-c", command]:
                return self._shell(shlex.split(command), root=True) if state["root"] else None
            case ["oculuspreferences", "--getc", "environment_selected"] if root:
                return f"environment_selected : {state['selected']}"
            case ["oculuspreferences", "--setc", "environment_selected", uri] if root:
                state["selected"] = uri
                return ""
            case ["dumpsys", "package", "com.oculus.vrshell"]:
                return "    versionCode=1 minSdk=34\n    versionName=206.0.0.1.2"
            case ["dumpsys", "-t", "2", "DumpsysProxy", "VRShell"]:
                return f"environment: {state['selected']}"
            case ["pm", "list", "packages"]:
                names = [SHELL, *(each.name for each in self.folder.glob("app/*"))]
                return "\n".join(f"package:{name}" for name in names)
            case ["pm", "path", package]:
                paths = [f"/data/app/~~Qx==/{package}-Zy==/{p.name}" for p in self._paths(package)]
                return "\n".join(f"package:{path}" for path in paths) or None
            case ["pm", "uninstall", "--user", "0", package]:
                return self._remove(package)
            case ["cmd", "package", "uninstall", "--user", "0", package]:
                return self._remove(package)
            case ["cmd", "package", "install-existing", "--user", "0", package]:
                return None
            case ["setprop", "debug.logLevel", "Verbose"] | ["am", "start", *_]:
                return ""
            case ["pidof", "com.oculus.vrshell"]:
                return state["pid"]
            case ["am", "force-stop", "com.oculus.vrshell"]:
                return self._reload()
        raise AssertionError(f"adb shell {words} is not known to work")

    def _paths(self, package):
        return sorted((self.folder / "app" / package).glob("*"))

    def _garbled(self, data):
        """Change a byte that no checksum of a zip covers: the time of its first entry."""
        return data[:10] + bytes([data[10] ^ 1]) + data[11:] if self.fault == "garble" else data

    def _install(self, files):
        package = package_of(files[0])
        if files[0].name.startswith("split"):
            return "Failure [INSTALL_FAILED_INVALID_APK]"
        if hashlib.sha256(files[0].read_bytes()).hexdigest() in self.state["refuses"]:
            return "Failure [INSTALL_FAILED_INSUFFICIENT_STORAGE]"
        if not signer_of(files[0]):
            return "Failure [INSTALL_PARSE_FAILED_NO_CERTIFICATES]"
        if (there := self._paths(package)) and signer_of(there[0]) != signer_of(files[0]):
            return "Failure [INSTALL_FAILED_UPDATE_INCOMPATIBLE: signatures do not match]"
        names = ["base.apk", *(each.name for each in files[1:])]
        self.put(
            package, {n: self._garbled(f.read_bytes()) for n, f in zip(names, files, strict=True)}
        )
        return "Performing Streamed Install\nSuccess"

    def _remove(self, package):
        if package in self.state["system"] or not self._paths(package):
            return "Failure [DELETE_FAILED_INTERNAL_ERROR]"
        self.put(package, {})
        return "Success"

    def _reload(self):
        state = self.state
        state["pid"] += 1
        uri, package = state["selected"], state["selected"].split("/")[2]
        texts = [f"EnvironmentSystem: Scene loaded: {uri}"]
        if not self._paths(package):
            texts = [f"Could not get package info for ({package})"]
        elif state["reactions"]:
            texts = state["reactions"].pop(0)
        if not state["asleep"]:
            texts = [f"SetSystemEnvironment resolved to {uri}", *texts]
            state["log"] += [line(state["pid"], t, "F" if "Fatal" in t else "I") for t in texts]
        return ""


if __name__ == "__main__":
    headset = FakeHeadset(sys.argv[1])
    status, out, errors = headset.run(sys.argv[2:])
    headset.save()
    sys.stdout.buffer.write(out.encode())
    sys.stderr.write(errors)
    sys.exit(status)
