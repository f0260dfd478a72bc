"""A prompt that loops, embeds a resource and takes its choices from a function, written for each library."""

ARGUMENTS = {
    "team": "payments",
    "service": "refunds",
    "changes": "Retry failed webhooks, Round in the customer's currency, Drop the old ledger, Log slow queries, "
    "Raise the pool size",
}
DATA = """\
SERVICES = {
    "payments": ["checkout", "invoices", "ledger", "payouts", "refunds", "reports"],
    "search": ["crawler", "indexer", "ranker", "suggest"],
}
STEPS = ["Drain one node.", "Deploy to it, and watch its errors.", "Deploy to the rest.", "If errors rise, roll back."]


def services(team):
    return SERVICES[team]
"""
RUNBOOK = '''
def runbook(service: str) -> str:
    """How to release a service."""
    return f"# Releasing {service}\\n\\n" + "\\n".join(STEPS)
'''
OPENING = "The <team> team is about to release <service>, as release {number}. It holds these changes:"
CLOSING = "For each change, say what could go wrong, and which step of the runbook would catch it."

CELL = """\
%%prompt release-{number}
"Plan release {number}."
team: Literal["payments", "search"]  # Who releases
service: one_of(services)  # What they release
changes: list[str]  # What is in it, with commas between
---
{opening}
{{% for change in changes %}}
{{{{ loop.index }}}}. {{{{ change }}}}
{{% endfor %}}
{closing}
{{% embed "runbooks://{{service}}" %}}
"""
# The peers call the resource's function, which is cheaper than reading it through their Context.
FUNCTION = '''
@server.prompt(name="release-{number}")
{define} release_{number}(
    team: Annotated[Literal["payments", "search"], Field(description="Who releases")],
    service: Annotated[str, Field(description="What they release")],
    changes: Annotated[str, Field(description="What is in it, with commas between")],
) -> list[Message]:
    """Plan release {number}."""
    if service not in services(team):
        raise ValueError(f"{{team}} has no service {{service}}.")
    lines = "".join(f"{{index}}. {{change.strip()}}\\n" for index, change in enumerate(changes.split(","), 1))
    contents = TextResourceContents(uri=f"runbooks://{{service}}", mime_type="text/markdown", text=runbook(service))
    return [
        {user}(f"{opening}\\n{{lines}}{closing}"),
        {user}(EmbeddedResource(type="resource", resource=contents)),
    ]

'''
COMPLETION = """
@server.completion()
async def complete(ref, argument, context):
    if argument.name == "service" and context and (team := (context.arguments or {}).get("team")) in SERVICES:
        values = [name for name in services(team) if name.startswith(argument.value.lower())]
        return Completion(values=values, total=len(values), has_more=False)
    return None

"""
_RESOURCE = '.resource("runbooks://{service}", %s="text/markdown")'


def cells(count):
    resource = f"from prompt_kit import kit\n\n@kit{_RESOURCE % 'mime'}{RUNBOOK}"
    opening = OPENING.replace("<", "{{{{ ").replace(">", " }}}}")
    texts = ({"number": number, "opening": opening.format(number=number)} for number in range(count))
    return [DATA, resource, *(CELL.format(closing=CLOSING, **each) for each in texts)]


def functions(count, **words):
    imports = "from mcp.types import Completion, EmbeddedResource, TextResourceContents\n\n"
    opening = OPENING.replace("<", "{{").replace(">", "}}")
    texts = ({"number": number, "opening": opening.format(number=number)} for number in range(count))
    prompts = "".join(FUNCTION.format(closing=CLOSING, **each, **words) for each in texts)
    return f"{imports}{DATA}\n\n@server{_RESOURCE % 'mime_type'}{RUNBOOK}\n{COMPLETION}{prompts}"
