"""A prompt as an Agent Skill, for the clients that load skills and offer no MCP prompts."""
