"""Requests to a model's server. Patient data goes to that one address, and nowhere else."""

import ipaddress
import json
import os
from typing import Any

import urllib3
from urllib3.exceptions import HTTPError, LocationParseError

from xaudit.errors import InputError, ModelError, RemoteError

_RETRIES = urllib3.Retry(
    total=3,
    backoff_factor=0.5,
    status_forcelist=(429, 502, 503, 504),
    allowed_methods=None,  # scoring changes nothing, so a POST may be repeated
    respect_retry_after_header=False,  # which could ask for any wait
    raise_on_status=False,
)
_QUOTED = 400  # characters of a server's refusal


def require_safe(url: str) -> None:
    """Refuse an address that would expose patient data, or put a secret into the run folder."""
    try:
        parts = urllib3.util.parse_url(url)
    except LocationParseError:
        raise InputError("`url` is no address. Write it as https://HOST/PATH.") from None
    if parts.auth or parts.query or parts.fragment:
        raise InputError(
            "`url` is recorded, so it may hold no password or query. Put a token into a variable of "
            "the environment, and name that as `token_env`."
        )
    if parts.scheme not in ("http", "https") or not parts.host:
        raise InputError("`url` is no address. Write it as https://HOST/PATH.")
    if parts.scheme == "http" and not _is_loopback(parts.host):
        raise InputError(f"{url} would carry patient data unencrypted. Use an https:// address.")


def _is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host.strip("[]")).is_loopback
    except ValueError:
        return host == "localhost"


class Connection:
    """It follows no redirect and uses no proxy. The token is read anew for each request."""

    def __init__(self, token_env: str | None, timeout: float) -> None:
        self._token_env = token_env
        self._timeout = timeout
        self._pool = urllib3.PoolManager(timeout=timeout, retries=_RETRIES)

    def __reduce__(self) -> tuple[Any, ...]:
        return Connection, (self._token_env, self._timeout)

    def request(self, url: str, body: Any = None) -> Any:
        """The JSON that answers a POST of `body` or, without one, a GET.

        Raises:
            RemoteError: If the server refuses these inputs, which others might cure.
            ModelError: If it cannot be used at all.
        """
        token = self._token()
        headers = {"Content-Type": "application/json"}
        if token:
            headers["Authorization"] = f"Bearer {token}"
        method = "GET" if body is None else "POST"
        content = None if body is None else json.dumps(body, separators=(",", ":"))
        try:
            response = self._pool.request(
                method, url, body=content, headers=headers, redirect=False
            )
        except HTTPError as error:
            cause = getattr(error, "reason", None) or error
            problem = f"its server gave no answer, in 4 tries of {self._timeout:g} s at most"
            raise ModelError(problem, cause) from None

        _require_usable(response.status)
        text = response.data.decode(errors="replace")
        if response.status != 200:
            quoted = text.replace(token, "[token]") if token else text
            raise RemoteError(f"status {response.status}: {quoted[:_QUOTED]}")
        try:
            return json.loads(text)
        except ValueError:
            raise ModelError("its server's answer is not JSON; check `url`") from None

    def _token(self) -> str | None:
        if self._token_env is None:
            return None
        token = os.environ.get(self._token_env, "").strip()
        if not (token and token.isascii() and token.isprintable()):
            raise InputError("the variable that `token_env` names holds no token. Set it first.")
        return token


def _require_usable(status: int) -> None:
    if 300 <= status < 400:
        raise ModelError("its server redirects, which is never followed; give the final `url`")
    if status in (401, 403):
        raise ModelError(f"its server denies access (status {status}); check `token_env`")
    if status in _RETRIES.status_forcelist:
        raise ModelError(f"its server stayed unavailable (status {status}) for 4 tries")
