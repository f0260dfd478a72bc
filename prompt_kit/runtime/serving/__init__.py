"""A collection as an MCP server: on stdio, on HTTP, or inside another server."""
