"""Every linking method by name. Each is imported when first used."""

from functools import cache
from importlib import import_module

from entlink.errors import InputError
from entlink.linking.batch import Method

_METHODS = {
    "fast": ("linking.fast:FAST", "A small learned ranker over the cheap signals (the default)"),
    "accurate": ("neural.methods:ACCURATE", "fast, then neural models where it is unsure (neural extra)"),
    "prior": ("linking.prior:PRIOR", "The commonest sense"),
    "elda": ("linking.classic:ELDA", "The cosine of eLDA topic vectors, weighed with the prior"),
    "elda-cosine": ("linking.classic:ELDA_COSINE", "The cosine of eLDA topic vectors alone"),
    "linden": ("linking.classic:LINDEN", "The prior and mean Milne-Witten relatedness (Shen et al. 2012)"),
    "in-degree": (
        "linking.classic:IN_DEGREE",
        "How many of the context's entities link to it (Guo et al. 2011)",
    ),
    "out-degree": (
        "linking.classic:OUT_DEGREE",
        "How many of the context's names it links to (Guo et al. 2011)",
    ),
    "tagme": ("linking.classic:TAGME", "Votes by relatedness (Ferragina and Scaiella 2010)"),
    "mi": (
        "linking.information:MI",
        "Logistic pruning, then mutual information with the context (Xiao et al.)",
    ),
    "blink": ("neural.methods:BLINK", "Dense retrieval, then a cross-encoder (Wu et al. 2020; neural extra)"),
    "static": (
        "neural.methods:STATIC",
        "Dense retrieval by static token vectors (after entlink train static)",
    ),
    "sil": ("neural.sil_method:SIL", "A cross-lingual neural ranker (Sil et al. 2018; neural extra)"),
}

#: Each method's name and what it does.
METHODS = {name: description for name, (_, description) in _METHODS.items()}

#: The methods that load a neural model, which may first be downloaded.
NEURAL = frozenset(name for name, (place, _) in _METHODS.items() if place.startswith("neural."))


@cache
def method_named(name: str) -> Method:
    if name not in _METHODS:
        raise InputError(f"There is no method {name!r}. Choose from {', '.join(METHODS)}.")
    module, _, attribute = _METHODS[name][0].partition(":")
    return getattr(import_module(f"entlink.{module}"), attribute)
