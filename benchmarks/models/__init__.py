"""The speed of the generative models."""
