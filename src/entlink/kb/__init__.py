"""The stored knowledge base and its look-ups."""
