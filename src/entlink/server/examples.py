"""Texts for a first visit to the page."""

from entlink.server.service import Service

_GENERAL = {
    "News": "Apple will build a new campus in Austin, Tim Cook said on Monday. It competes for engineers in "
    "Texas with Dell, Amazon and Tesla, whose chief, Elon Musk, left California in 2020.",
    "Sport": "Jordan scored 63 points for the Bulls against Larry Bird's Celtics.",
    "Politics": "Jordan reopened its border with Syria, officials in Amman said.",
    "Science": "Mercury and Venus have no moons, but Galileo saw four of them circling Jupiter.",
    "Tweet": "saw queen live at wembley in 86 🎸 still miss #FreddieMercury",
    "Query": "watch harry potter",
    "中文": "奥巴马在北京会见了习近平，随后访问了上海和日本。",
}


def examples(service: Service) -> dict[str, str]:
    """General texts for a knowledge base that knows most of them, and else some of its own names."""
    linked = service.linker.link_many(_GENERAL.values(), method="prior")
    known = {
        topic: document.text for topic, document in zip(_GENERAL, linked, strict=True) if document.mentions
    }
    return known if 2 * len(known) > len(_GENERAL) else {"Best-known names": service.sample}
