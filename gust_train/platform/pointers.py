"""The `.dvc` file of a cell set that was made on the cluster."""

from pathlib import Path

from pydantic import BaseModel, ConfigDict, Field

from gust_train.platform.hashes import dvc_hash
from gust_train.platform.parameters import Key

FOLDER = Path("data/cluster")


class Pointer(BaseModel):
    """Its file is named by the hash: a model's tag finds it, and no later run or stage writes to the same path."""

    model_config = ConfigDict(frozen=True)

    key: Key
    md5: str = Field(pattern=r"^[0-9a-f]{32}$")
    size: int = Field(ge=0)

    @classmethod
    def of(cls, cells: Path, key: str) -> "Pointer":
        return cls(key=key, md5=dvc_hash(cells), size=cells.stat().st_size)

    @property
    def cells(self) -> Path:
        return FOLDER / self.key / f"{self.md5}.npz"

    @property
    def path(self) -> Path:
        return self.cells.with_suffix(".npz.dvc")

    def text(self) -> str:
        # Quoted, since YAML would read a hash such as 1234e567… as a number.
        return f"outs:\n- md5: '{self.md5}'\n  size: {self.size}\n  hash: md5\n  path: {self.cells.name}\n"
