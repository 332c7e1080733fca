"""Settings as people write them: a preset or a YAML file, and `KEY=VALUE` overrides."""

import json
import os
from collections import Counter
from collections.abc import Iterable, Mapping
from itertools import chain, islice
from pathlib import Path
from typing import Any, TypeVar, get_args

import yaml
from pydantic import BaseModel, ValidationError

from robomem.errors import InputError, suggest
from robomem.resources import CONFIGS

_Model = TypeVar("_Model", bound=BaseModel)


MAX_BYTES, MAX_NESTING, MAX_VALUES = 1 << 20, 20, 100_000


class _Loader(yaml.SafeLoader):
    """Refuses a repeated key, whose first value YAML would drop in silence, and endless nesting."""

    _depth = 0

    def compose_node(self, parent: yaml.Node | None, index: Any) -> Any:
        self._depth += 1
        if self._depth > MAX_NESTING + 1:
            raise ValueError(f"it is nested more than {MAX_NESTING} deep.")
        node = super().compose_node(parent, index)
        self._depth -= 1
        return node

    def construct_document(self, node: yaml.Node) -> Any:
        level, count = [node], 0  # aliases nest and multiply without any text
        for _ in range(MAX_NESTING + 1):
            if (count := count + len(level)) > MAX_VALUES:
                raise ValueError(f"it has more than {MAX_VALUES:,} values.")
            level = [*islice(chain.from_iterable(map(_inside, level)), MAX_VALUES + 1)]
        if level:
            raise ValueError(f"it is nested more than {MAX_NESTING} deep.")
        return super().construct_document(node)

    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> dict[Any, Any]:
        keys = Counter(key.value for key, _ in node.value if isinstance(key, yaml.ScalarNode))
        if repeated := [key for key, count in keys.items() if count > 1]:
            raise ValueError(f"it has the key '{repeated[0]}' twice.")
        return super().construct_mapping(node, deep)


def _inside(node: yaml.Node) -> Iterable[yaml.Node]:
    if isinstance(node, yaml.MappingNode):
        return chain.from_iterable(node.value)
    return node.value if isinstance(node, yaml.SequenceNode) else ()


def parse_yaml(text: str) -> Any:
    """Tabs count as spaces. Raises ValueError or YAMLError."""
    return yaml.load(text.expandtabs(4), _Loader)


def read_values(
    source: str | os.PathLike[str] | None,
    overrides: Mapping[str, Any] | None,
    presets: Path = CONFIGS,
) -> dict[str, Any]:
    """The values that were given, by section, and not yet checked."""
    values = {} if source is None else read_yaml(_locate(source, presets))
    dotted = {key: values.pop(key) for key in [*values] if "." in str(key)}
    return overlaid(values, {**dotted, **(overrides or {})})


def overlaid(values: dict[str, Any], overrides: Mapping[str, Any]) -> dict[str, Any]:
    """Change some values in place, by keys such as `models.device`."""
    for key, value in overrides.items():
        *sections, name = str(key).split(".")
        section = values
        for part in sections:
            if not isinstance(section.get(part), dict):
                section[part] = {}
            section = section[part]
        section[name] = value
    return values


def dotted(settings: Mapping[str, Any]) -> dict[str, Any]:
    """Sections flattened into keys such as `models.device`."""
    flat: dict[str, Any] = {}
    for key, value in settings.items():
        if isinstance(value, dict):
            flat |= {f"{key}.{inner}": leaf for inner, leaf in dotted(value).items()}
        else:
            flat[key] = value
    return flat


def validated(model: type[_Model], values: Mapping[str, Any]) -> _Model:
    try:
        return model.model_validate(values)
    except ValidationError as error:
        raise explain(error, model) from error


def parse_overrides(assignments: Iterable[str]) -> dict[str, Any]:
    """`KEY=VALUE` strings as a mapping. Values are read as YAML, so `null` and `0.5` work."""
    overrides = {}
    for assignment in assignments:
        key, equals, value = assignment.partition("=")
        if not equals or not key.strip():
            raise InputError(
                f"'{assignment}' is not KEY=VALUE.", "Write it as --set models.device=cpu."
            )
        try:
            overrides[key.strip()] = parse_yaml(value)
        except (yaml.YAMLError, ValueError):
            overrides[key.strip()] = value
    return overrides


def read_yaml(path: Path) -> dict[str, Any]:
    try:
        if path.stat().st_size > MAX_BYTES:
            raise ValueError(f"it is larger than the {MAX_BYTES >> 20} MiB that settings may have.")
        data = path.read_bytes()
        values = parse_yaml(data.decode(json.detect_encoding(data)))
    except (OSError, yaml.YAMLError, ValueError) as error:
        raise InputError(f"{path} cannot be read: {error}", "Give a valid YAML file.") from error
    if not isinstance(values, dict | None):
        raise InputError(f"{path} holds no settings.", "Write them as 'key: value' lines.")
    return values or {}


def explain(error: ValidationError, model: type[BaseModel] | None = None) -> InputError:
    """The first thing wrong with some settings. `model` lets it list the valid keys."""
    problem = error.errors()[0]
    *sections, name = [str(part) for part in problem["loc"]] or ["settings"]
    key = ".".join([*sections, name])
    if problem["type"] == "value_error" and isinstance(problem["input"], dict):
        section = f" of {key}" * bool(problem["loc"])
        cause = f"The settings{section} do not fit together."
        return InputError(cause, f"{problem['ctx']['error']}.")
    if problem["type"] != "extra_forbidden":
        return InputError(
            f"The setting {key} cannot be {problem['input']!r}.", f"{problem['msg']}."
        )
    if model is None:
        return InputError(f"There is no setting '{key}'.", "Check its spelling, or remove it.")
    for section in sections:
        if section in model.model_fields:  # else it is an item's index or key
            model = _model_in(model.model_fields[section].annotation) or model
    return InputError(f"There is no setting '{key}'.", suggest(name, model.model_fields))


def _model_in(annotation: Any) -> type[BaseModel] | None:
    """A section may be optional, or one of a list or a mapping."""
    if inner := get_args(annotation):
        return next(filter(None, map(_model_in, inner)), None)
    return (
        annotation if isinstance(annotation, type) and issubclass(annotation, BaseModel) else None
    )


def _locate(source: str | os.PathLike[str], folder: Path) -> Path:
    presets = {path.stem: path for path in folder.glob("*.yaml")}
    path = Path(source).expanduser()
    if path.is_file():
        return path
    if str(source) not in presets:
        raise InputError(
            f"'{source}' is neither a config file nor a preset.", suggest(str(source), presets)
        )
    return presets[str(source)]
