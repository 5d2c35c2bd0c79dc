"""A database URL with several hosts, of which one is the primary.

libpq reads `//a:5432,b:5433/name`, but Python's parser of URLs does not. Both read the same hosts
as parameters: `///name?host=a,b&port=5432,5433`.
"""

import re
from urllib.parse import parse_qs, quote, unquote, urlencode, urlsplit

URL = re.compile(r"(?P<start>\w+://(?:[^/?#]*@)?)(?P<hosts>[^/?#]*)(?P<path>[^?]*)\??(?P<query>.*)")
DEFAULT_PORT = 5432
CONNECT_SECONDS = 2  # for each host; libpq allows no less
# Left alone, libpq takes the first host that answers, even a standby. It also waits for ever for a
# host that is frozen.
FOR_SEVERAL_HOSTS = {"target_session_attrs": "read-write", "connect_timeout": CONNECT_SECONDS}


def spell_as_parameters(url: str) -> str:
    """Respell a URL with several hosts so that it finds the primary. Other URLs are unchanged."""
    parts = URL.fullmatch(url)
    if parts is None:
        return url
    given = parse_qs(parts["query"])
    added: dict[str, object] = {}
    if "," in parts["hosts"]:
        hosts = [urlsplit(f"//{each}") for each in parts["hosts"].split(",")]
        if not all(each.hostname for each in hosts):
            raise ValueError("a host is missing")
        added["host"] = ",".join(unquote(each.hostname or "") for each in hosts)
        added["port"] = ",".join(str(each.port or DEFAULT_PORT) for each in hosts)
        address = parts["start"]
    elif "," in given.get("host", [""])[-1]:
        address = parts["start"] + parts["hosts"]
    else:
        return url
    added = {name: each for name, each in (added | FOR_SEVERAL_HOSTS).items() if name not in given}
    query = "&".join(filter(None, [urlencode(added, safe=",", quote_via=quote), parts["query"]]))
    return f"{address}{parts['path'] or '/'}?{query}"
