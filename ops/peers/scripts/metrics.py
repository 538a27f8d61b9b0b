"""Reads metrics with the prometheus-client package."""

import asyncio

from prometheus_client.parser import text_string_to_metric_families
from remote import serve


async def parse(text: str) -> dict[str, float]:
    """Each sample, under its name and its labels' values."""
    families = text_string_to_metric_families(text)
    samples = [sample for family in families for sample in family.samples]
    return {" ".join([it.name, *it.labels.values()]): it.value for it in samples}


asyncio.run(serve(parse))
