"""The unified vision-language model, which writes DocTags."""
