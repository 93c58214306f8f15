"""All that a client needs to speak to a daemon: messages, keys, endpoints and limits."""
