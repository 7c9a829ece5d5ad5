"""The few closed word lists of English that no table supplies."""

FUNCTION_WORDS = frozenset(
    """
    a about above across after again against ago all almost along already also although always am among an
    and another any anybody anyone anything are aren around as at away be because been before behind being
    below besides between both but by can cannot could couldn d did didn do does doesn doing done down during
    each either else even ever every everybody everyone everything few for from had hadn has hasn have haven
    having he hello her here hers herself hey hi him himself his how however i if in instead into is isn it
    its itself just least less let ll m many may maybe me meanwhile might mine more most much must my myself
    neither never no nobody none nor not nothing now of off often oh ok okay on once one only onto or other
    others our ours out over own per perhaps please quite rather re really s same several shall she should
    shouldn since so some somebody someone something sometimes soon still such t than thanks that the their
    theirs them themselves then there therefore these they this those though through thus to today together
    tomorrow tonight too toward towards under unless until up upon us ve very via was wasn we well were weren
    what whatever when where whether which while who whom whose why will with within without would wouldn yes
    yesterday yet you your yours yourself
    """.split()  # noqa: SIM905
)

#: Capitalised, but not names.
CALENDAR = frozenset(
    """
    monday tuesday wednesday thursday friday saturday sunday january february march april may june july
    august september october november december jan feb aug sept oct nov dec mr mrs ms dr
    """.split()  # noqa: SIM905
)


def inflections(word: str, role: str) -> list[str]:
    """A noun's or verb's regular forms, and an adjective's adverb. Some are not words, which is harmless."""
    stem = word[:-1] + "i" if word.endswith("y") and word[-2:-1] not in "aeiou" else word
    plural = stem + ("es" if stem != word or word.endswith(("s", "x", "ch", "sh")) else "s")
    if role == "noun":
        return [plural]
    if role == "verb":
        doubled = [word + word[-1] + end for end in ("ed", "ing")] if word[-2:-1] in "aeiou" else []
        return [plural, stem.removesuffix("e") + "ed", word.removesuffix("e") + "ing", *doubled]
    return [stem + "ly", stem.removesuffix("e") + "er", stem.removesuffix("e") + "est"]
