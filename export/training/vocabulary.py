"""The tokenizer of a new model. It spells any text, and common pieces in one token."""

from collections.abc import Iterable

from tokenizers import Regex, Tokenizer, decoders, models, pre_tokenizers, trainers

# No token runs past a LaTeX command, a word, one digit or one sign, so each has one place on the
# page, and a number is never completed from memory.
PIECE = r" ?(?:\\[a-zA-Z]+|\\.|\p{Latin}+|\S)|\s"


def learn_tokenizer(texts: Iterable[str], size: int, special: list[str]) -> Tokenizer:
    """The special tokens come first, in their order, and on top of `size`."""
    tokenizer = Tokenizer(models.BPE())
    tokenizer.pre_tokenizer = pre_tokenizers.Sequence(
        [
            pre_tokenizers.Split(Regex(PIECE), "isolated"),
            pre_tokenizers.ByteLevel(add_prefix_space=False, use_regex=False),
        ]
    )
    tokenizer.decoder = decoders.ByteLevel()
    trainer = trainers.BpeTrainer(
        vocab_size=size + len(special),
        special_tokens=special,
        initial_alphabet=pre_tokenizers.ByteLevel.alphabet(),
        show_progress=False,
    )
    tokenizer.train_from_iterator(texts, trainer)
    return tokenizer
