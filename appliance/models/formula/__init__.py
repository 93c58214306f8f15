"""Formula recognition, by UniRec, UniMERNet or the unified model."""
