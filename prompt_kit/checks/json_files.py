"""The JSON files that an author commits beside a notebook: its snapshots, and an evaluation's saved run."""

import json
from pathlib import Path
from typing import TypeVar

from pydantic import BaseModel, ValidationError

from ..runtime.hints import shorten
from ..runtime.kit_error import KitError
from ..runtime.text import Json, encodable, to_json
from ..saving import write_atomically

M = TypeVar("M", bound=BaseModel)


def read_json(path: Path, model: type[M], *, key: str, newest: int, verb: str) -> M | None:
    """None if there is no such file. `key` holds the number of its format, and `verb` is the command that makes it."""
    try:
        data = json.loads(contents := path.read_bytes())
        if isinstance(data, dict) and isinstance(data.get(key), int) and data[key] > newest:
            raise KitError(f"A newer prompt_kit wrote {path.name}. It was left as it is. Upgrade prompt_kit.")
        return model.model_validate(data)
    except FileNotFoundError:
        return None
    except OSError as error:
        raise KitError(f"{path} cannot be read: {error.strerror}.") from None
    except ValidationError as error:
        problem = error.errors()[0]
        cause = f"at {shorten('.'.join(map(str, problem['loc'])), 120) or 'its top'}, {problem['msg']}"
    except (ValueError, RecursionError) as error:
        cause = "it holds a merge conflict" if b"\n<<<<<<< " in b"\n" + contents else str(error)
    fix = f"It was left as it is. Restore it from version control, or delete it and run {verb} --update."
    raise KitError(f"{path.name} is damaged: {cause}. {fix}")


def write_json(path: Path, data: Json) -> None:
    try:
        write_atomically(path, encodable(f"{to_json(data, indent=2)}\n").encode())
    except OSError as error:
        raise KitError(f"{path} cannot be written: {error.strerror}.") from None
