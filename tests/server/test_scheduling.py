import asyncio
import json

from entlink.errors import InputError
from entlink.server.scheduling import Job, Scheduler


class Shouter:
    """Stands in for a linker, and records its batches."""

    def __init__(self):
        self.batches = []

    def link_many(self, texts, end=""):
        self.batches.append(texts)
        if "bad" in texts:
            raise InputError("A bad text.")
        return [text.upper() + end for text in texts]


def together(linker, *asked):
    async def main():
        scheduler = Scheduler(linker, slow=False)
        jobs = [Job("link", text, options, str) for text, options in asked]
        responses = (scheduler.respond(lambda job=job: job, 10) for job in jobs)
        return await asyncio.gather(*responses, return_exceptions=True)

    return [type(one) if isinstance(one, Exception) else json.loads(one.body) for one in asyncio.run(main())]


def test_requests_that_arrive_together_with_the_same_options_share_a_batch():
    assert together(linker := Shouter(), ("a", {}), ("b", {"end": "!"}), ("c", {})) == ["A", "B!", "C"]
    assert linker.batches == [["a", "c"], ["b"]]


def test_a_failing_text_fails_only_its_own_request():
    assert together(Shouter(), ("a", {}), ("bad", {}), ("c", {})) == ["A", InputError, "C"]
