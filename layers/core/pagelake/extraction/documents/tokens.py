"""A text's size to a language model, without a tokenizer."""


def estimated_tokens(text: str) -> int:
    """Four bytes of UTF-8 to a token, which allows for scripts that take more tokens a character."""
    return -(-len(text.encode(errors="replace")) // 4)
