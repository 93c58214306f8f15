"""The review queue: held documents wait on the box until a person approves or rejects them."""
