"""The records and codes in a knowledge base's arrays. A change here is a change of format."""

import numpy as np

# Routes: why a name leads to an entity. The first six are written in a source, the rest derived from those.
ROUTES = (
    "title",  # the entity's own name
    "alias",  # a redirect, a bold name in the lead, or a catalogue's alias
    "anchor",  # the text of a link
    "listed",  # the title of a disambiguation page that lists it
    "label",  # its name in another language
    "catalogue",  # written in a catalogue rather than a wiki
    "base",  # a name without its qualifier: Mercury (planet), Paris, Texas
    "surname",
    "leading",  # the first words of a name
    "trailing",  # the last words
    "acronym",
    "joined",  # a name without its spaces, as in a hashtag
)
TITLE, ALIAS, ANCHOR, LISTED, LABEL, CATALOGUE, BASE, SURNAME, LEADING, TRAILING, ACRONYM, JOINED = (
    1 << bit for bit in range(len(ROUTES))
)
WRITTEN = TITLE | ALIAS | ANCHOR | LISTED | LABEL

#: One meaning of a name. A name's senses lie together, the commonest first.
SENSE = np.dtype(
    [
        ("entity", "i4"),
        ("weight", "f4"),  # its count, plus a share of the entity's popularity that depends on the route
        ("lower", "f4"),  # uses in lower case
        ("cased", "f4"),  # uses with some capitals
        ("upper", "f4"),  # uses in capitals only
        ("languages", "u4"),  # bit 0 is the knowledge base's own language
        ("routes", "u2"),
        ("gaps", "u2"),  # the punctuation seen inside it
        ("casings", "u2"),  # a bit for each casing seen
        ("tail", "u2"),  # punctuation that belongs to its end, as in Yahoo!
    ]
)

#: For the first words of a catalogue's name, a tail of this or more holds the model number that follows.
NUMBERED = 1 << 15

#: Columns of a name's usage in running prose. The two shares are -1 where unknown.
LINKED, OCCURS, CAPITAL_SHARE, ALONE_SHARE = range(4)

#: Columns of an entity's traits.
POPULARITY, PERSON, COMMON_NOUN, QUALIFIED = range(4)

#: Columns of a word's traits. Frequencies are log(1 + uses in a million words).
WORD_TRAITS = ("frequency", "lower_frequency", "capital", "weight", "given", "family", "in_names", "calendar")
FREQUENCY, LOWER_FREQUENCY, CAPITAL, WEIGHT, GIVEN, FAMILY, IN_NAMES, CALENDAR = range(len(WORD_TRAITS))

WEIGHT_BITS = 8  # a profile entry is a word's number above a weight of this many bits
WEIGHT_SCALE = 12  # what a word's weight is multiplied by, to be stored

#: An entity's kinds are this many 16-bit hashes: 1, or 2 for a person, and then those of its commonest words.
KINDS = 10
