"""The little English grammar that concepts need: function words, inflections, and what follows what."""

import numpy as np

# The part that a span plays. The first six carry meaning, and ROLES gives their public names.
INSTANCE, ATTRIBUTE, ADJECTIVE, VERB, VERB_S, PARTICIPLE = range(6)
PLURAL_NOUN = 6  # an instance, told apart only while a text is segmented
DETERMINER, PREPOSITION, OF, TO, SUBJECT, AUXILIARY, OTHER, EDGE = range(7, 15)
PARTS = 14
ROLES = ("instance", "attribute", "adjective", "verb", "verb", "verb")

SOMEBODY = "John Doe"  # the term that stands in for a person's name that no table has

_FUNCTION_WORDS = {
    DETERMINER: """a an the my your his her its our their this these those some any every each no another
        such whose several many much few both all either neither one two three four five six
        seven eight nine ten eleven twelve twenty thirty fifty dozen dozens hundred hundreds
        thousand thousands million millions billion billions a_few a_lot_of lots_of""",
    PREPOSITION: """about above across after against along alongside amid among amongst around as at before
        behind below beneath beside besides between beyond by despite during except for from in
        including inside into like near off on onto outside over per since than through
        throughout toward towards under unlike until up down out upon versus vs via with within
        without according_to ahead_of as_well_as because_of due_to in_front_of instead_of
        next_to out_of such_as""",
    OF: """of""",
    TO: """to in_order_to""",
    SUBJECT: """i you we they he she it who can cannot could will would shall should may might must do
        does did don doesn didn couldn wouldn shouldn dont doesnt didnt cant wont ll d t please
        let lets not never won't""",
    AUXILIARY: """am is are was were be been being has have had having isn aren wasn weren hasn haven m re
        ve im""",
    OTHER: """and or but nor so yet if then because while although though whether unless that which
        whom what when where why how there here me him us them myself yourself himself herself
        itself ourselves themselves s very too also just only even still already always often
        sometimes usually really quite rather almost again ever now soon away together however
        thus therefore instead more most less least other others own same something anything
        nothing everything someone anyone everyone nobody yes oh ok okay hi hello lol rt etc
        at_least each_other no_one of_course right_now thank_you com www inc llc ltd""",
}
FUNCTION_PARTS = {
    word.replace("_", " "): part for part, words in _FUNCTION_WORDS.items() for word in words.split()
}
FUNCTION_PATTERN = f"(?:{'|'.join(FUNCTION_PARTS)})"

_IRREGULAR_VERBS = """
arise arose arisen, awake awoke, bear bore born borne, beat beaten, become became, begin began begun,
bend bent, bet, bind bound, bite bit bitten, bleed bled, blow blew blown, break broke broken, breed bred,
bring brought, build built, buy bought, catch caught, choose chose chosen, come came, cost, cut, deal
dealt, dig dug, draw drew drawn, drink drank drunk, drive drove driven, eat ate eaten, fall fell fallen,
feed fed, feel felt, fight fought, find found, flee fled, fly flew flown, forbid forbade forbidden,
forget forgot forgotten, forgive forgave forgiven, freeze froze frozen, get got gotten, give gave given,
go went gone, grow grew grown, hang hung, hear heard, hide hid hidden, hit, hold held, hurt, keep kept,
know knew known, lay laid, lead led, leave left, lend lent, lose lost, make made, mean meant, meet met,
overthrow overthrew overthrown, pay paid, put, quit, read, rebuild rebuilt, ride rode ridden, ring rang
rung, rise rose risen, run ran, say said, see saw seen, seek sought, sell sold, send sent, set, shake
shook shaken, shine shone, shoot shot, show showed shown, shrink shrank shrunk, shut, sing sang sung,
sink sank sunk, sit sat, slay slew slain, sleep slept, slide slid, speak spoke spoken, spend spent, spin
spun, spread, spring sprang sprung, stand stood, steal stole stolen, stick stuck, sting stung, strike
struck, swear swore sworn, sweep swept, swim swam swum, swing swung, take took taken, teach taught, tear
tore torn, tell told, think thought, throw threw thrown, understand understood, wake woke woken, wear
wore worn, weep wept, win won, withdraw withdrew withdrawn, write wrote written
"""
IRREGULAR_PAST = {forms[0]: forms[1:] for forms in map(str.split, _IRREGULAR_VERBS.split(","))}
IRREGULAR_PLURAL = {
    "child": "children",
    "foot": "feet",
    "tooth": "teeth",
    "goose": "geese",
    "mouse": "mice",
    "ox": "oxen",
    **{short: f"{short}s" for short in ("ad", "cd", "dj", "pc", "rv", "tv")},
    "fungus": "fungi",
    "cactus": "cacti",
    "alga": "algae",
    "larva": "larvae",
    "bacterium": "bacteria",
    "phenomenon": "phenomena",
    "criterion": "criteria",
}

# Spelling rules as (pattern, replacement). Each rule that matches gives a form.
_SIBILANT, _AFTER_Y = "(?:s|x|z|ch|sh)", "[^aeiou]"
S_FORM = (
    (rf"({_SIBILANT}|o)$", r"\1es"),
    (rf"({_AFTER_Y})y$", r"\1ies"),
    (r"(.[a-gi-rt-w]|[^cs]h|[aeiou]y)$", r"\1s"),
)
PLURAL = (*S_FORM, (r"(l|ea|oa)f$|(i)fe$", r"\1\2ves"), (r"man$", "men"), (r"sis$", "ses"))
_SHORT = "[^aeiou][aeiou]"  # a final consonant after this may double
_SINGLE = r"([aeiou].*[^aeiou][aeiou][a-df-x]|[aeiou]{2}[a-df-z]|[^aeiou][a-df-xz]|[aeiou][wxy])$"
PAST = (
    (r"e$", "ed"),
    (rf"({_AFTER_Y})y$", r"\1ied"),
    (rf"({_SHORT})([bdglmnprt])$", r"\1\2\2ed"),
    (_SINGLE, r"\1ed"),
)
GERUND = (
    (r"([^ei])e$", r"\1ing"),
    (r"ie$", "ying"),
    (rf"(ee|o|{_AFTER_Y}y)$", r"\1ing"),
    (rf"({_SHORT})([bdglmnprt])$", r"\1\2\2ing"),
    (_SINGLE, r"\1ing"),
)
COMPARED = tuple(
    rule
    for end in ("er", "est")
    for rule in (
        (r"^(.{2,5}[^ey])$", rf"\1{end}"),
        (r"^(.{3,5})e$", rf"\1{end}"),
        (r"^(.{3,5})y$", rf"\1i{end}"),
    )
)

#: How much likelier than by chance a part (column) is after another (row). EDGE bounds a clause.
#: A bare verb may open a query, as in "watch harry potter", but seldom follows a noun or ends one.
_FOLLOWS = """
            inst attr adj  verb  -s   part plur det  prep of   to   subj aux  other edge
instance    1    1.5  .5   .15  2    1    1    .3   1    1    1    1    1    1     1
attribute   .2   .2   .1   .1   .5   .5   .2   .2   1    6    1    1    1    1     1
adjective   1.3  .3   1    .02  .02  .2   1.5  .1   .4   .2   .7   .2   .2   .7    .3
verb        1.3  .3   1.3  .05  .02  .4   1.3  5    1.2  .1   1.5  1    .1   1     .15
-s          1    .3   1.3  .02  .01  .8   1    4    1    .1   1.5  1    .05  1     .05
participle  .8   .4   1    .05  .05  .4   1    4    2    .2   2    1    .3   1     .6
plural      .3   1    .3   2    .05  1.3  .3   .2   1    1    1    1    1    1     1
determiner  1.3  1.3  1.3  .005 .005 .15  1    .2   .1   .1   .1   .1   .1   .2    .05
preposition 1    .5   1    .01  .01  .4   1    1    .3   .3   .3   .3   .1   .5    .2
of          1    .5   1    .01  .01  .4   1    1    .3   .3   .3   .3   .1   .5    .2
to          .6   .2   .4   8    .01  .2   .6   1    .3   .3   .3   .3   1    .5    .2
subject     .1   .02  .2   10   6    4    .1   .5   .5   .3   .5   1    2    1     .5
auxiliary   .6   .2   2    .05  .02  4    .6   1    1    .5   1    1    1    1     .5
other       1    .5   1    .6   .6   1    1    1    1    1    1    1    1    1     1
edge        1    .6   1    1.5  .05  .35  1    1    1    .3   1    1    1    1     1
"""
LOG_FOLLOWS = np.log(np.array([line.split()[1:] for line in _FOLLOWS.strip().split("\n")[1:]], np.float64))
