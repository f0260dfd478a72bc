"""What the manifests of a plugin and a bundle share: the environment variables, as settings that a client asks for."""

from ...runtime.package import INHERITED, OPTIONAL
from ...runtime.text import Json, encodable, to_json
from ..contents import Variable


def json_file(data: Json) -> bytes:
    return f"{to_json(encodable(data), indent=2)}\n".encode()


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


def variables_from_user_config(variables: list[Variable], *, inherits: bool = False) -> Json:
    """The part of a server's entry that passes the settings on. `inherits`: the client expands `${NAME:-}` too."""
    passed = {each.name: f"${{user_config.{each.name}}}" for each in variables}
    if optional := [each.name for each in variables if not each.is_required]:
        passed[OPTIONAL] = " ".join(optional)
        passed |= {INHERITED + name: f"${{{name}:-}}" for name in optional if inherits}
    return {"env": passed} if passed else {}
