"""Save a fitted model as one file, and load it without running any code from it.

The file is in the safetensors format. Its metadata holds the format version and, as JSON, the
method, its parameters and its fitted attributes, with arrays replaced by their names.
"""

import json
import os
import sys
from dataclasses import fields, is_dataclass
from pathlib import Path
from typing import Any

import numpy as np
from safetensors import SafetensorError, safe_open
from safetensors.numpy import save
from sklearn.utils.validation import check_is_fitted

from topolens.errors import InvalidInputError
from topolens.files import write_atomically
from topolens.methods.base import ImageClassifier
from topolens.methods.registry import method_class
from topolens.types import Array

FORMAT = 1


def save_model(model: ImageClassifier[Any], path: str | os.PathLike[str]) -> None:
    write_atomically(Path(path), model_bytes(model))


def model_bytes(model: ImageClassifier[Any]) -> bytes:
    check_is_fitted(model)
    arrays: dict[str, Array] = {}
    fitted = {name: value for name, value in vars(model).items() if name.endswith("_")}
    document = {
        "method": model.method,
        "parameters": _encode(model.get_params(), arrays),
        "fitted": _encode(fitted, arrays),
    }
    return bytes(save(arrays, {"topolens": str(FORMAT), "model": json.dumps(document)}))


def load_model(path: str | os.PathLike[str]) -> ImageClassifier[Any]:
    """Load what `save_model` or the service's export wrote."""
    try:
        with safe_open(path, "numpy") as file:
            metadata = file.metadata() or {}
            arrays = {name: file.get_tensor(name) for name in file.offset_keys()}
        if int(metadata["topolens"]) > FORMAT:
            raise InvalidInputError(
                f"The model file has format {metadata['topolens']} and this version of Topolens "
                f"reads up to {FORMAT}. Upgrade Topolens."
            )
        document = json.loads(metadata["model"])
        model = method_class(document["method"]).from_parameters(
            _decode(document["parameters"], {})
        )
        fitted = _decode(document["fitted"], arrays)
        vars(model).update({name: value for name, value in fitted.items() if name.endswith("_")})
    except InvalidInputError:
        raise
    except (SafetensorError, LookupError, TypeError, ValueError, AttributeError) as error:
        raise InvalidInputError("This is not a Topolens model file, or it is damaged.") from error
    return model


def _encode(value: Any, arrays: dict[str, Array]) -> Any:
    """Turn a value into JSON in which every object has one key, which names its kind."""
    if isinstance(value, np.ndarray):
        if value.dtype.kind in "OU":
            return {"labels": value.tolist()}
        arrays[str(len(arrays))] = np.array(value, order="C")
        return {"array": str(len(arrays) - 1)}
    if is_dataclass(value):
        parts = {field.name: _encode(getattr(value, field.name), arrays) for field in fields(value)}
        return {"part": [type(value).__name__, parts]}
    if isinstance(value, dict):
        return {"map": {key: _encode(each, arrays) for key, each in value.items()}}
    if isinstance(value, list | tuple):
        return [_encode(each, arrays) for each in value]
    return value.item() if isinstance(value, np.generic) else value


def _decode(value: Any, arrays: dict[str, Array]) -> Any:
    match value:
        case {"labels": labels}:
            return np.array(labels)
        case {"array": name}:
            return arrays[name]
        case {"part": [name, parts]}:
            return part_classes()[name](**_decode({"map": parts}, arrays))
        case {"map": items}:
            return {key: _decode(each, arrays) for key, each in items.items()}
        case list():
            return [_decode(each, arrays) for each in value]
    return value


def part_classes() -> dict[str, type]:
    """The only classes that a file can ask for: the dataclasses of the methods loaded so far.

    Files name them without their module, so that they can move.
    """
    packages = ("topolens.methods.", "topolens.features.")
    modules = [module for name, module in sys.modules.copy().items() if name.startswith(packages)]
    return {
        name: each
        for module in modules
        for name, each in vars(module).items()
        if isinstance(each, type) and is_dataclass(each) and each.__module__ == module.__name__
    }
