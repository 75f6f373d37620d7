"""The step that copies a file or folder to or from S3."""

import shutil
from pathlib import Path

from gust_train.errors import InputError
from gust_train.outputs import (
    check_output_file,
    check_output_folder,
    copy_files,
    output_kind,
    replacing_file,
    replacing_folder,
)
from gust_train.platform.staging import through_s3


@through_s3()
def copy(source: Path, out: Path) -> None:
    """A command's output stays one, which that command may replace. Any other folder becomes a 'copy'."""
    if source.is_file():
        check_output_file(out, [source])
        with replacing_file(out) as draft:
            shutil.copyfile(source, draft)
    elif source.is_dir():
        kind = output_kind(source) or "copy"
        check_output_folder(out, kind, [source])
        if out.resolve().is_relative_to(source.resolve()):
            raise InputError(f"{out} lies inside {source}. Copy it elsewhere.")
        with replacing_folder(out, kind) as draft:
            copy_files(source, draft)
    else:
        raise InputError(f"{source}: There is no such file or folder. Check the path.")
