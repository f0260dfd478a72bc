"""The environment variables that a class of pydantic-settings reads, whose names no line of code spells out."""

import ast
import sys
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any, get_args

from pydantic import AliasChoices, AliasPath, BaseModel, Secret, SecretBytes, SecretStr
from pydantic.fields import FieldInfo

from ...notebook.selection.selection import Selection
from ...notebook.selection.steps import last_name
from ...notebook.tracking.modules import package_of


def settings_read(selection: Selection, *, stands_alone: bool) -> Iterator[tuple[str, bool, bool]]:
    """Each name, with whether it is required, and whether its type says that it is secret."""
    if not (base := getattr(sys.modules.get("pydantic_settings"), "BaseSettings", None)):
        return
    imports = selection.imports
    modules = [module for name, module in list(sys.modules.items()) if package_of(name) in imports.local]
    values = [*selection.values, *(value for module in modules for value in getattr(module, "__dict__", {}).values())]
    kinds: list[Any] = [each if issubclass(type(each), type) else type(each) for each in values]
    classes = {kind for kind in kinds if base in kind.__mro__[1:]}
    # What is only a base or a field's type is read under another prefix.
    parts = [part for kind in classes for part in (*kind.__mro__[1:], *_field_types(kind))]
    for kind in classes:
        calls = [each for each in imports.nodes if isinstance(each, ast.Call) and last_name(each.func) == kind.__name__]
        if calls or kind not in parts:
            given = (
                set.intersection(*({each.arg or "" for each in call.keywords} for call in calls)) if calls else set()
            )
            has_others = _has_other_sources(kind, stands_alone)
            for name, field, is_required in _variables(kind, kind.model_config, given):
                yield name, is_required and not has_others, _is_secret(field.annotation)


def _variables(
    model: type[BaseModel], config: Mapping[str, Any], given: set[str], outer: str = ""
) -> Iterator[tuple[str, FieldInfo, bool]]:
    """Each with whether it is required. `given` holds the fields that the code passes itself."""
    target = config.get("env_prefix_target", "variable")
    for key, field in model.model_fields.items():
        alias = field.validation_alias
        alias = alias.choices[0] if isinstance(alias, AliasChoices) else alias
        alias = str(alias.path[0]) if isinstance(alias, AliasPath) else alias
        if {key, alias} & given:
            continue
        prefix = outer or (config["env_prefix"] if target in ("all", "alias" if alias else "variable") else "")
        name, inner = prefix + (alias or key), field.annotation
        if (delimiter := config["env_nested_delimiter"]) and isinstance(inner, type) and issubclass(inner, BaseModel):
            for each, part, is_required in _variables(inner, config, set(), name + delimiter):
                yield each, part, is_required and field.is_required()
        else:
            yield name if config["case_sensitive"] else name.upper(), field, field.is_required()


def _has_other_sources(kind: Any, stands_alone: bool) -> bool:
    """Then any value may come from there. No package carries a .env file."""
    config, files = kind.model_config, kind.model_config["env_file"] or []
    files = [] if stands_alone else [files] if isinstance(files, str | Path) else files
    is_customised = package_of(kind.settings_customise_sources.__module__) != "pydantic_settings"
    return bool(is_customised or config["secrets_dir"] or any(Path(each).is_file() for each in files))


def _field_types(kind: type[BaseModel]) -> list[Any]:
    return [each for field in kind.model_fields.values() for each in (field.annotation, *get_args(field.annotation))]


def _is_secret(annotation: Any) -> bool:
    kind = getattr(annotation, "__origin__", annotation)
    return kind in (Secret, SecretBytes, SecretStr) or any(map(_is_secret, get_args(annotation)))
