"""UniRec and UniMERNet, the networks that read a crop."""
