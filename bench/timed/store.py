"""Fills a server's store, and finds the keys, tokens and session that later steps need."""

import json
import re
import socket
from urllib.parse import urlencode, urlsplit

from timed import inputs
from timed.calls import FORM, ask, form
from timed.commands import bulk
from timed.process import until
from timed.routes import PASSWORD
from timed.site import Site
from timed.table import ROUNDS, Cycle, Step

# Two commands and two operations each use up a dead letter a round, and one of each a reply.
SPARES = 4 * ROUNDS


def await_tickets(site: Site) -> None:

    site.server.settle()
    until("the last message", lambda: counted(site) >= site.size.messages, 0.1)


def counted(site: Site) -> int:
    """Returns how many messages the desk has taken in."""
    figures = json.loads(ask(site, "GET /api/v1/desk/figures?span=year", {"Authorization": "Bearer {personal}"}))
    return sum(step["count"] for step in figures["steps"])


def sign_in(site: Site) -> None:
    form(site.server.said(r"(/welcome/\S+)\n"), {"name": "first", "password": PASSWORD}).act(site)
    site.values["session"] = site["cookie"]
    shown = ask(site, "POST /desk/me/tokens", FORM | {"Cookie": "{session}"}, urlencode({"name": "timing"}))
    site.values["personal"] = re.findall(r"kwanza-desk_\w+", shown.decode())[0]
    site.values["token"] = site.lines("token create timing --can send,read,correct,reply")[0]


def publish(site: Site, subject: str, events: list[str]) -> None:
    address = urlsplit(site.server.nats)
    with socket.create_connection((address.hostname, address.port or 0)) as connection:
        commands = "".join(f"PUB {subject} {len(event.encode())}\r\n{event}\r\n" for event in events)
        connection.sendall(f'CONNECT {{"verbose": false}}\r\n{commands}PING\r\n'.encode())
        if "PONG\n" not in connection.makefile():
            raise SystemExit("NATS hung up")


def keys(site: Site, line: str, count: int) -> list[str]:
    """Waits until a command lists so many objects."""
    until(line, lambda: len(site.lines(line)) >= count, 0.5)
    return [json.loads(row)["key"] for row in site.lines(line)]


def take_stock(site: Site) -> None:
    count = site.size.notes
    spared = range(count + SPARES)
    publish(site, "kwanza.in.sms", [json.dumps({"id": n, "text": "no sender"}) for n in spared])
    replies = [{"id": n, "to": inputs.number(n % count % site.size.people), "text": "Karibu."} for n in spared]
    publish(site, "kwanza.out.sms", [json.dumps(reply) for reply in replies])
    letters = keys(site, "dead list --json", len(spared))
    site.values |= {
        "letter": letters[count - 1],
        "spare": letters[count:],
        "mended": (site.folder / "mended.json").read_text(),
        "reply": keys(site, "outbox list --all --json", len(spared))[count:],
        "note": keys(site, "findings --json", count)[-1],
        "message": keys(site, "tail --no-follow --json -n 1", 1)[-1],
        "sender": inputs.number(site.size.people),
    }


FILLING = [
    Cycle(
        bulk("send --file messages.jsonl"),
        Step("serve; from then until all are in tickets", await_tickets, bulk=True),
        bulk("send --notes --file notes.jsonl"),
        Step("serve; from then until all are enriched", lambda site: site.server.settle(), bulk=True),
        once=True,
    )
]
