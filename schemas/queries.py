"""DATA as a query on a database: `postgresql://user:password@host/name?query=SELECT ...`.

A password is taken out as the settings are read, and stays in this process's memory. So nothing
that prints or stores the settings can leak it.
"""

import re
from typing import NamedTuple
from urllib.parse import unquote

_URL = r"(?!s3:|gs:|file:|https?:)[a-z][a-z0-9+]*://"
_QUERY = re.compile(r"[?&]query=")
# A password may hold any sign, since people do not escape them. `host:5432/` is no user's name.
_IN_USER = re.compile(r"(://[^:/]*):(?!\d+/[^@]*\?[^@]*=[^@]*@)(.*)(?=@)", re.DOTALL)
_AS_PARAMETER = re.compile(r"(?<=[?&])(password|sslpassword)=([^&]*)&?", re.IGNORECASE)

QUERY_KEY = b"diabolo.query"
"""The key of the query in the Parquet metadata of its result."""

_secrets: dict[str, dict[str, str]] = {}


class Query(NamedTuple):
    """A database's address and the SQL to run there."""

    url: str
    """The address, without passwords."""
    sql: str
    secrets: dict[str, str]
    """The passwords, by the name of their parameter."""


def is_query(data: str) -> bool:
    """Whether DATA is a database's URL, and not a file's."""
    return re.match(_URL, data) is not None


def parsed(data: str) -> Query:
    """Splits DATA into its parts, with the passwords that it holds or that `concealed` took out."""
    url, sql, secrets = _parts(data)
    return Query(url, sql, secrets or _secrets.get(url, {}))


def concealed(data: str) -> str:
    """DATA without its passwords, which are kept for `parsed`."""
    url, _, secrets = _parts(data)
    if secrets:
        _secrets[url] = secrets
    return without_password(data)


def without_password(text: str) -> str:
    """DATA, or an argument that ends with it, as it may be printed."""
    url, sql, secrets = _parts(text)
    if not secrets:
        return text
    return f"{url}{'&' if '?' in url else '?'}query={sql}" if sql else url


def _parts(text: str) -> Query:
    url, *sql = _QUERY.split(text, 1)
    if "://" not in url or re.search(r"\b(s3|gs|sqlite)://", url):
        return Query(url, "".join(sql), {})
    secrets = {name.lower(): unquote(value) for name, value in _AS_PARAMETER.findall(url)}
    url = _AS_PARAMETER.sub("", url).rstrip("?&")
    if found := _IN_USER.search(url):
        secrets["password"] = unquote(found[2])
        url = url[: found.end(1)] + url[found.end() :]
    return Query(url, "".join(sql), secrets)
