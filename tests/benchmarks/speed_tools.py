"""Tools that read and tools that may write, written for each library."""

ARGUMENTS = {"customer": "Ada", "status": "open", "limit": 3}
FUNCTION = '''
@{decorator}
{define} orders_{number}(
    customer: Annotated[str, Field(description="Whose orders, in shop {number}")],
    status: Annotated[Literal["open", "sent"], Field(description="Which orders of shop {number}")],
    limit: Annotated[int, Field(description="The most to give from shop {number}")] = 10,
) -> dict[str, Any]:
    """List a customer's orders in shop {number}."""
    return {{"customer": customer, "orders": [{{"id": {number} + n, "status": status}} for n in range(limit)]}}

'''


def calls(numbers):
    """A tool with an even number is read-only."""
    return [("tools/call", {"name": f"orders_{number}", "arguments": ARGUMENTS}) for number in numbers]


def _functions(count, decorator, define):
    decorators = (decorator % (number % 2 == 0) for number in range(count))
    return [FUNCTION.format(number=number, decorator=each, define=define) for number, each in enumerate(decorators)]


def cells(count):
    imports = "from typing import Annotated, Any, Literal\nfrom pydantic import Field\nfrom prompt_kit import kit"
    return [imports, *_functions(count, "kit.tool(read_only=%s)", "def")]


def functions(count, *, define, **_words):
    imports = "from typing import Any\nfrom mcp.types import ToolAnnotations\n"
    return imports + "".join(_functions(count, "server.tool(annotations=ToolAnnotations(read_only_hint=%s))", define))
