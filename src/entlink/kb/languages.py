"""Which languages a name belongs to, as bits. The 31 with the most names have a bit each; the rest share one."""


def language_bits(languages: list[str], code: str) -> int:
    """The bits of a language and its variants (zh takes in zh-hant); "" is the knowledge base's own."""
    places = [place for place, known in enumerate(languages) if code in (known, known.partition("-")[0])]
    return sum({1 << min(place, 31) for place in places}) if code else 1
