# Written by prompt_kit (format 1, checksum c954ec97f16db75d). Edit the notebook.

# /// script
# requires-python = ">=3.11"
# dependencies = [
#     "jinja2>=3.1.6,<3.2",
#     "mcp>=2.4.1,<3",
#     "prompt-kit>=0.1.0,<0.2",
# ]
# ///
"""An MCP prompt server, exported from team.ipynb.

Run it with --help to see how it serves.
"""


from prompt_kit.runtime.program import Program


prompt_kit = Program(__name__, __file__, notebook_folder=".")
assistant = prompt_kit.assistant
embed = prompt_kit.embed
here = prompt_kit.here
kit = prompt_kit.kit
one_of = prompt_kit.one_of

from typing import Annotated, Literal


prompt_kit.pack(
    "STYLE.md",
    """\
Name things plainly.
""",
)


from pathlib import Path

kit.name = "team"
TEAMS = here("teams.txt").read_text().split()
TAGS = ["bug"]
TAGS.append("chore")

other = TAGS
other.append("feature")

kit.add_partial(
    "tone",
    """\
Be brief.""",
)

kit.add_resource(
    "docs://rules",
    """\
One change at a time.""",
)

kit.add_template(
    "review",
    """\
Give {{ team }} a {{ depth }} review. Tags: {{ TAGS }}. {% include "tone" %}
{% embed file="STYLE.md" %}
{% assistant %}
Gladly.""",
    description="Review code for a team.",
    arguments={
        "team": Annotated[one_of(TEAMS), "Whose code it is"],
        "depth": (Annotated[Literal["quick", "careful"], "How hard to look"], "quick"),
    },
    globals={"TAGS": TAGS},
)


@kit.prompt(examples=[{"number": 7}])
def triage(number: int):
    """Triage an issue.

    Args:
        number: Its number.
    """
    return [f"Triage issue {number}.", embed("docs://rules"), assistant("On it.")]


@kit.resource("work://folder")
def folder():
    return Path.cwd().name


create_app = prompt_kit.create_app


if __name__ == "__main__":
    prompt_kit.main()
