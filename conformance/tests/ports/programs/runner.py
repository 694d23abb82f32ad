"""Reads and rewrites the files listed on standard input; `runner.rs` defines the protocol."""

import dataclasses
import importlib
import json
import sys
from pathlib import Path


def get_spec_fields(container):
    return [name for name in type(container).__annotations__ if name not in ("version", "sections")]


def to_json(value):
    if dataclasses.is_dataclass(value):
        return [to_json(getattr(value, name)) for name in get_spec_fields(value)]
    if isinstance(value, str):
        value = value.encode("utf-8", "surrogateescape")
    return [to_json(item) for item in value] if isinstance(value, list | bytes) else value


def run_job(path, package, reader, *words):
    package = importlib.import_module(package)
    pairs = list(zip(words[::2], words[1::2], strict=True))
    numbers = {key: int(value) for key, value in pairs if value.isdigit()}
    version = numbers.pop("version", None)
    settings = package.Settings(
        options=[value for key, value in pairs if key == "option"],
        limits=package.Limits(**numbers),
    )
    try:
        file = getattr(package, reader)(Path(path).read_bytes(), settings)
    except package.Error as error:
        return {"error": error.kind}

    kinds = [
        kind
        for kind in vars(package._types).values()
        if package._runtime.Section in getattr(kind, "__bases__", ())
    ]
    known = [section for section in getattr(file, "sections", []) if type(section) in kinds]
    sections = [(kinds.index(type(section)), section) for section in known]
    response = {}
    if reader != "read":
        section_values = [[kind, section.flags, to_json(section)] for kind, section in sections]
        response["value"] = [file.version, to_json(file), section_values]
    for kind, container in [("file", file), *sections]:
        for index, name in enumerate(get_spec_fields(container)):
            if ("clear_table", f"{kind}.{index}") in pairs:
                getattr(container, name).clear()
    if version is not None:
        file.version = version
    try:
        if ("allow_loss", "true") in pairs:
            data, losses = package.write_allowing_loss(file, settings)
            response["losses"] = [dataclasses.asdict(loss) for loss in losses]
        else:
            data = package.write(file, settings)
        Path(f"{path}.out").write_bytes(data)
    except package.Error as error:
        response["write_error"] = error.kind
    return response


for line in sys.stdin:
    print(json.dumps(run_job(*line.split())))
