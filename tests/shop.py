"""A made-up shop, whose customers each have their own ids."""

import json
import random

from gamerdb.formats.actions import call_action

FIRST_NAMES = ("Ann", "Bo", "Cyd", "Dev", "Eli", "Fay", "Gus", "Hal")
LAST_NAMES = ("Ames", "Birk", "Cole", "Dunn", "Eng", "Fox", "Gray")
THINGS = ("kettle", "lamp", "rug", "stool", "vase")


def call(name, result, error=False, **arguments):
    observation = result if isinstance(result, str) else json.dumps(result)
    return {"action": call_action(name, arguments), "observation": observation, "error": error}


def talk(message, answer):
    return {"action": "respond", "message": message, "observation": answer}


def visit(number, *, status="delivered", last="exchange", success=True, task=None):
    """A customer says who they are and which of two things to exchange. That fails unless the order is delivered."""
    chance = random.Random(number)
    first, family = FIRST_NAMES[number % 8], LAST_NAMES[number % 7]
    user, order = f"{first}_{family}_{1000 + number}".lower(), f"#W{chance.randrange(10**6, 10**7)}"
    items = [{"name": name, "item_id": str(chance.randrange(10**8, 10**9))} for name in chance.sample(THINGS, 2)]
    wanted, postcode = chance.choice(items), str(chance.randrange(10**4, 10**5))
    address = {"zip": postcode, "user": user}
    works = status == "delivered"
    result = {"done": order} if works else f"Error: order {order} is not delivered yet."
    steps = [
        talk("Who are you?", f"My name is {first} {family}, and my zip is {postcode}."),
        call("find_user", user, first_name=first, last_name=family, zip=postcode),
        call("get_user", {"user_id": user, "orders": [order]}, user_id=user),
        call("get_order", {"order_id": order, "user_id": user, "status": status, "items": items}, order_id=order),
        talk("Which thing, and shall I go ahead?", f"Yes, the {wanted['name']}."),
        call(last, result, not works, order_id=order, item_ids=[wanted["item_id"]], to=address),
        *([] if works else [call("amend", {"done": order}, order_id=order)]),
        talk("Done.", "Thanks."),
    ]
    return {"task": task or f"visit-{number}", "goal": "Hi, I want an exchange.", "steps": steps, "success": success}


def secrets(record):
    """The ids that a visit was told."""
    order = json.loads(record["steps"][3]["observation"])
    return {order["user_id"], order["order_id"][1:], *(item["item_id"] for item in order["items"])}


def advice_along(memory, record, **options):
    """The advice before each step of a record, as a live episode gets it."""
    episode = memory.episode(record["task"], record.get("goal"), record.get("observation"), **options)
    try:
        for step in record["steps"]:
            yield episode, episode.advice(), step
            episode.step(**step)
    finally:
        episode.discard()
