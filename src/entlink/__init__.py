"""Link names in text to a knowledge base, find their concepts, and expand short text."""
