"""The client's side: a connection to a server, what each real client does with a prompt, and its settings."""
