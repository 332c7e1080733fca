"""The action head: from what a robot senses and remembers to chunks of actions."""
