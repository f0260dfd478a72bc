"""Starts an exported server and prints one of its prompts, as an MCP client receives it.

Usage: python fetch_prompt.py SERVER.py NAME [ARG=VALUE ...]
"""

import asyncio
import os
import sys
from pathlib import Path

from mcp import Client, MCPError, StdioServerParameters, types


async def fetch(server: str, name: str, arguments: dict[str, str]) -> types.GetPromptResult | MCPError:
    command = StdioServerParameters(command=sys.executable, args=[server], env=dict(os.environ))
    async with Client(command) as client:
        try:
            return await client.get_prompt(name, arguments)
        except MCPError as error:
            return error


def main() -> None:
    if len(sys.argv) < 3 or not all("=" in pair for pair in sys.argv[3:]):
        sys.exit(__doc__)
    if not Path(sys.argv[1]).is_file():
        sys.exit(f"There is no file {sys.argv[1]}. Export the server first.")
    result = asyncio.run(fetch(sys.argv[1], sys.argv[2], dict(pair.split("=", 1) for pair in sys.argv[3:])))
    if isinstance(result, MCPError):
        sys.exit(f"Error {result.code}: {result.message}")
    for message in result.messages:
        body = getattr(message.content, "resource", message.content)
        print(f"\n[{message.role}]", getattr(body, "uri", ""))
        print(getattr(body, "text", f"({message.content.type})"))


if __name__ == "__main__":
    main()
