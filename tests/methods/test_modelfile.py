import json
import pickle
import sys
from dataclasses import is_dataclass

import numpy as np
import pytest
from safetensors.numpy import save

from topolens.errors import InvalidInputError
from topolens.methods.registry import METHODS, method_class
from topolens.modelfile import FORMAT, load_model, part_classes


def file_with(fitted, format=FORMAT):
    document = {"method": "topology", "parameters": {"map": {}}, "fitted": {"map": fitted}}
    return save({"0": np.zeros(1)}, {"topolens": str(format), "model": json.dumps(document)})


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "not a Topolens model"),
        (pickle.dumps({"a": 1}), "not a Topolens model"),
        (save({"weights": np.zeros(3)}), "not a Topolens model"),
        (file_with({})[:-3], "damaged"),
        (file_with({"layout_": {"part": ["Popen", {}]}}), "damaged"),
        (file_with({}, FORMAT + 1), "Upgrade Topolens"),
    ],
    ids=["empty", "pickle", "other tensors", "cut short", "foreign class", "newer"],
)
def test_other_files_are_refused(tmp_path, content, cause):
    (tmp_path / "model").write_bytes(content)
    with pytest.raises(InvalidInputError, match=cause):
        load_model(tmp_path / "model")


def test_no_two_parts_share_a_name():
    """A model file names its parts without their modules."""
    for method in METHODS:
        method_class(method)
    parts = {
        each
        for name, module in sys.modules.copy().items()
        if name.startswith(("topolens.methods.", "topolens.features."))
        for each in vars(module).values()
        if isinstance(each, type) and is_dataclass(each) and each.__module__ == name
    }
    assert parts == set(part_classes().values())
