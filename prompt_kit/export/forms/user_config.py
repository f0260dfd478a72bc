"""Environment variables as settings that a client asks its user for. Bundles and Claude Code spell them alike."""

from ...runtime.package import OPTIONAL
from ...runtime.text import Json
from ..contents import Variable


def about_variable(variable: Variable) -> str:
    default = "" if variable.is_required else " Leave it blank for the default."
    return f"The environment variable {variable.name}.{default}"


def user_config(variables: list[Variable]) -> Json:
    return {
        each.name: {
            "type": "string",
            "title": each.name,
            "description": about_variable(each),
            "required": each.is_required,
            "sensitive": each.is_secret,
        }
        for each in variables
    }


def variables_from_user_config(variables: list[Variable]) -> Json:
    """The part of a server's entry that passes the settings on."""
    passed = {each.name: f"${{user_config.{each.name}}}" for each in variables}
    if optional := [each.name for each in variables if not each.is_required]:
        passed[OPTIONAL] = " ".join(optional)
    return {"env": passed} if passed else {}
