"""Texts for a first visit to the page."""

from entlink.server.service import Service

_GENERAL = {
    "Two Jordans": "Jordan scored 63 points against the Celtics in Boston.\n"
    "Jordan reopened its border with Syria, officials in Amman said.",
    "News": "Apple will build a new campus in Austin, Tim Cook said on Monday. The iPhone maker competes for "
    "engineers in Texas with Dell, Amazon and Tesla, whose chief, Elon Musk, left California in 2020.",
    "Science": "Mercury and Venus have no moons, but Galileo saw four of them circling Jupiter.",
    "Tweet": "saw queen live at wembley in 86 🎸 still miss #FreddieMercury",
    "Query": "watch harry potter",
    "中文": "乔丹带领芝加哥公牛赢得了六次NBA总冠军。",
}


def examples(service: Service) -> dict[str, str]:
    """General texts for a knowledge base that knows most of them, and else some of its own names."""
    linked = service.linker.link_many(_GENERAL.values(), method="prior")
    known = {
        topic: document.text for topic, document in zip(_GENERAL, linked, strict=True) if document.mentions
    }
    return known if 2 * len(known) > len(_GENERAL) else {"Best-known names": service.sample}
