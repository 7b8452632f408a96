"""The local model: fetched when first needed, and served in OpenAI's chat format."""
