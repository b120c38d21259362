"""The task of the agent examples, and a script that stands in for a model, so that they need no key."""

import re

ADVICE = re.compile(r"Notes from earlier attempts.*?(?:</gamerdb_memory>|$)", re.DOTALL)
GOAL = "Deploy the site to any region."
REGIONS = ("east", "west")


def deploy(region: str) -> str:
    """Deploy the site to a region."""
    return "Error: the region is full." if region == "east" else "Deployed."


def next_region(prompt: object) -> str | None:
    """The first region that has not failed and that the advice does not warn against. None when the job is done."""
    history = ADVICE.sub("", str(prompt))
    advice = "".join(ADVICE.findall(str(prompt)))
    if "Deployed." in history:
        return None
    warned = "east" in advice.partition("Actions to avoid:")[2].partition("Do NOT choose")[0]
    return "west" if warned or "Error:" in history else "east"
