"""The prompts and resources that a collection holds, and the answers to requests for them."""
