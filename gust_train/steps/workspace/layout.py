"""The step that lays out a workspace. It only adds: what is there stays as it is."""

import json
import re
import unicodedata
from dataclasses import dataclass
from itertools import count
from pathlib import Path

from jinja2 import Environment, StrictUndefined

from gust_train.errors import InputError
from gust_train.outputs import check_output_file, replacing_file
from gust_train.platform.addresses import is_address
from gust_train.platform.credentials import refuse_credentials
from gust_train.platform.git import git
from gust_train.platform.parameters import PARAMS, PRINTED, Places, Process, read_parameters

TEMPLATE = Path(__file__).parent / "template"
_EXAMPLE = {"simulated-resin": Process(printer="Simulated printer", resin="Simulated resin")}
_GIT_IGNORED = (".gust/", "/dvc_plots/", "*.training/", ".partial-*")
_DVC_IGNORED = (".DS_Store", "._*", "Thumbs.db", "desktop.ini", ".partial-*")
_DVC_CONFIG = "[core]\n    analytics = false\n    check_update = false\n"


@dataclass(frozen=True)
class Workspace:
    folder: Path
    key: str | None
    """That of the process that was named."""
    written: list[Path]


def init(
    folder: str | Path = ".",
    *,
    printer: str | None = None,
    resin: str | None = None,
    setting: str = "default",
    remote: str | None = None,
    example: bool = False,
) -> Workspace:
    """A Git repository with `dvc.yaml` and `params.yaml`. Called again, it adds another process."""
    folder = Path(folder)
    if is_address(folder):
        raise InputError("A workspace is a folder on this machine. Give one, and keep its data in S3 with --remote.")
    process = None if (printer, resin, setting) == (None, None, "default") else _process(printer, resin, setting)
    texts = {
        "dvc.yaml": (TEMPLATE / "stages.yaml").read_text(encoding="utf-8"),
        PARAMS: _first_parameters(example),
        ".dvc/config": _DVC_CONFIG + (_remote_config(remote) if remote else ""),
        ".dvc/.gitignore": "/config.local\n/tmp\n/cache\n",
        ".dvcignore": "".join(f"{line}\n" for line in _DVC_IGNORED),
    }
    _check_folder(folder, texts, remote, example)
    texts = {name: text for name, text in texts.items() if not (folder / name).exists()}
    if ignored := _with_ignored(folder / ".gitignore"):
        texts[".gitignore"] = ignored
    key = None
    if process:
        known = None if PARAMS in texts else read_parameters(folder)
        key = next((key for key, other in known.processes.items() if other == process), None) if known else None
        if key is None:
            key = _free_key(process, {*known.processes, *known.segment, *known.simulate} if known else set(_EXAMPLE))
            texts[PARAMS] = _with_process(texts.get(PARAMS) or (folder / PARAMS).read_text("utf-8"), key, process)
    if not (folder / ".git").exists():
        git("init", "--quiet", "--", folder)
    for name, text in texts.items():
        with replacing_file(folder / name) as draft:
            draft.write_text(text, encoding="utf-8", errors="surrogateescape")
    if key and key in read_parameters(folder).segment:
        (folder / Places(key).photos).mkdir(parents=True, exist_ok=True)
    return Workspace(folder, key, [folder / name for name in texts])


def _process(printer: str | None, resin: str | None, setting: str) -> Process:
    names = {"printer": printer or "", "resin": resin or "", "setting": setting}
    for option, name in names.items():
        if not name.strip():
            raise InputError(f"--{option} is missing or empty. A process has a printer, a resin and a setting.")
        if any(unicodedata.category(letter) == "Cs" for letter in name):
            raise InputError(f"--{option} is not valid text in this terminal's encoding. Give it in UTF-8.")
    return Process(**names)


def _check_folder(folder: Path, texts: dict[str, str], remote: str | None, example: bool) -> None:
    for name in texts:
        check_output_file(folder / name)
    if (folder / "dvc.yaml").exists() and b"gust stage" not in (folder / "dvc.yaml").read_bytes():
        raise InputError(f"{folder / 'dvc.yaml'} belongs to another project. Give a new folder.")
    if (folder / PARAMS).exists() and not read_parameters(folder).simulate and example:
        raise InputError(f"{folder} is already a workspace. Give --example a new folder.")
    config = folder / ".dvc/config"
    if remote and config.exists() and remote not in config.read_text(encoding="utf-8", errors="replace"):
        raise InputError(f"{config} exists, and stays as it is. Add a remote with `dvc remote add -d NAME {remote}`.")


def _remote_config(remote: str) -> str:
    refuse_credentials("--remote", remote, "they would be committed, and S3 reads the AWS_* variables")
    url = remote if "://" in remote else str(Path(remote).resolve())
    if '"' in url or not url.isprintable():
        raise InputError("--remote holds a quote or a control character. Give s3://BUCKET/FOLDER, or a folder.")
    return f'    remote = storage\n[\'remote "storage"\']\n    url = "{url}"\n'


def _with_ignored(file: Path) -> str | None:
    text = file.read_text(encoding="utf-8", errors="surrogateescape") if file.exists() else ""
    missing = [line for line in _GIT_IGNORED if line not in text.splitlines()]
    return "\n".join([*text.splitlines(), *missing, ""]) if missing else None


def _first_parameters(example: bool) -> str:
    template = Environment(undefined=StrictUndefined, keep_trailing_newline=True).from_string(
        (TEMPLATE / "params.yaml.jinja").read_text(encoding="utf-8")
    )
    text = template.render(example=example)
    for key, process in _EXAMPLE.items() if example else ():
        text = _with_entry(_with_process(text, key, process), "simulate", key, process="resin", blocks="2", seed="0")
    return text


def _with_process(text: str, key: str, process: Process) -> str:
    names = {field: _quoted(name) for field, name in process.model_dump().items()}
    return _with_entry(_with_entry(text, "segment", key, designs=PRINTED.as_posix()), "processes", key, **names)


def _with_entry(text: str, section: str, key: str, **fields: str) -> str:
    """Edited as text, so that the user's comments and layout stay. The entry goes first in its section."""
    heading = re.search(rf"^{section}:(?: *\{{\}})?( +#.*| *)\n(?=(?:\s*#.*\n|\s*\n)*( *))", text, re.MULTILINE)
    if heading is None:
        raise InputError(f"{PARAMS} has no line '{section}:' to add the process under. Add it there yourself.")
    indent = heading[2] or "  "
    entry = "".join(f"{indent * 2}{field}: {value}\n" for field, value in fields.items())
    return f"{text[: heading.start()]}{section}:{heading[1]}\n{indent}{key}:\n{entry}{text[heading.end() :]}"


def _quoted(name: str) -> str:
    """A YAML string, whatever the name holds."""
    return "".join(
        letter if letter.isprintable() else f"\\U{ord(letter):08x}" for letter in json.dumps(name, ensure_ascii=False)
    )


def _free_key(process: Process, taken: set[str]) -> str:
    names = [process.printer, process.resin, *([process.setting] if process.setting != "default" else [])]
    plain = unicodedata.normalize("NFKD", " ".join(names)).encode("ascii", "ignore").decode().lower()
    words = re.findall("[a-z0-9]+", plain[:60])
    # YAML reads some single words, and whatever starts with a digit, as other than text.
    stem = "-".join(words if len(words) > 1 and words[0][0].isalpha() else ["process", *words])
    return next(key for number in count(1) if (key := stem + f"-{number}" * (number > 1)) not in taken)
