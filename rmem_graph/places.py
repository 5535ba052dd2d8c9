"""Where things are. Imported by every command and hook before anything else, so it needs only `os`."""

import os
import sys

STATE_FOLDER = ".rmem"
_MARKERS = (
    "rmem.toml",
    STATE_FOLDER,
    "research-wiki",
    "memory/devlog.md",
    "memory/decisions.md",
    "idea-stage",
    "refine-logs",
    "review-stage",
    "findings.md",
    ".aris",
)


def is_project(folder: str) -> bool:
    """Whether a folder holds a memory. A home folder's hidden ones would make a project of all that is below."""
    at_home = os.path.realpath(folder) == os.path.realpath(os.path.expanduser("~"))
    return any(
        os.path.exists(os.path.join(folder, name)) for name in _MARKERS if not (at_home and name.startswith("."))
    )


def find_project(start: str) -> str | None:
    """The nearest folder at or above `start` that holds a memory, without leaving a git repository."""
    folder = os.path.realpath(start)
    while not is_project(folder):
        if os.path.exists(os.path.join(folder, ".git")) or os.path.dirname(folder) == folder:
            return None
        folder = os.path.dirname(folder)
    return folder


def default_root(start: str) -> str:
    """The project that a command run in `start` means: the nearest memory, else the repository, else `start`."""
    folder = start = os.path.realpath(start)
    while not os.path.exists(os.path.join(folder, ".git")) and os.path.dirname(folder) != folder:
        folder = os.path.dirname(folder)
    in_repository = os.path.dirname(folder) != folder and folder != os.path.realpath(os.path.expanduser("~"))
    return find_project(start) or (folder if in_repository else start)


def anchor_paths() -> None:
    """Make the paths in the environment absolute, since the service starts in another folder."""
    for name in ("RMEM_MODEL", "RMEM_INDEX_DIR", "RMEM_CONFIG_DIR", "RMEM_CACHE_DIR"):
        path = os.path.expanduser(os.environ.get(name, ""))
        is_folder = any(os.path.isfile(os.path.join(path, file)) for file in ("config.json", "modules.json"))
        if path and (name != "RMEM_MODEL" or is_folder):
            try:
                os.environ[name] = os.path.abspath(path)
            except OSError:  # the working directory is gone, which the command itself will report
                return


def is_too_wide(folder: str) -> bool:
    """A home folder or a whole disk is not indexed by accident."""
    return folder in (os.path.realpath(os.path.expanduser("~")), os.path.dirname(folder)) and not is_project(folder)


def _user_folder(own: str, xdg: str, windows: str, mac: str, other: str) -> str:
    if os.environ.get(own):
        return os.path.abspath(os.environ[own])
    fallback = {"win32": os.environ.get(windows, "~"), "darwin": mac}.get(sys.platform, other)
    return os.path.join(os.environ.get(xdg) or os.path.expanduser(fallback), "rmem")


def cache_folder() -> str:
    return _user_folder("RMEM_CACHE_DIR", "XDG_CACHE_HOME", "LOCALAPPDATA", "~/Library/Caches", "~/.cache")


def config_folder() -> str:
    return _user_folder("RMEM_CONFIG_DIR", "XDG_CONFIG_HOME", "APPDATA", "~/.config", "~/.config")


def folder_name(text: str) -> str:
    """A short, readable and unique folder name for a project's path or a model's name."""
    from hashlib import sha256

    readable = "".join(char if char.isalnum() else "-" for char in os.path.basename(text))[:48]
    return f"{readable}-{sha256(os.fsencode(text)).hexdigest()[:12]}"


def build_stamp() -> str:
    """Changes whenever the installed code does, so that caches and services of another build are not trusted."""
    package = os.path.dirname(__file__)
    newest = max(
        os.stat(os.path.join(folder, name)).st_mtime_ns
        for top in (package, os.path.join(os.path.dirname(package), "indexers"))
        for folder, _, names in os.walk(top)
        for name in names
        if name.endswith(".py")
    )
    return f"{package}@{newest}"
