"""Saves a draft and publishes it. Usage: publish.py ADMIN_URL SLUG DRAFT_FILE, with DIPTYCH_TOKEN set."""

import json
import os
import sys
import time
import uuid
from http.client import HTTPException
from pathlib import Path
from typing import Any
from urllib.error import HTTPError
from urllib.parse import quote
from urllib.request import Request, urlopen

ATTEMPTS = 6


def call(method: str, url: str, body: object = None, key: str = "") -> Any:
    """Sends the same request until it has an answer that is certain. A 4xx raises HTTPError."""
    request = Request(url, None if body is None else json.dumps(body).encode(), method=method)
    request.add_header("Authorization", f"Bearer {os.environ['DIPTYCH_TOKEN']}")
    request.add_header("Content-Type", "application/json")
    if key:
        request.add_header("Idempotency-Key", key)
    for attempt in range(ATTEMPTS):
        pause = 0.25 * 2**attempt
        try:
            with urlopen(request, timeout=10) as answer:
                return json.load(answer)
        except HTTPError as error:
            if error.code < 500:
                raise
            pause = max(pause, float(error.headers.get("Retry-After", 0)))
        except (OSError, HTTPException):
            pass  # The answer was lost, and the request may have been carried out.
        time.sleep(pause)
    raise TimeoutError(f"{method} {url} may or may not have been carried out")


def draft_revision(article: str) -> int:
    try:
        return int(call("GET", article)["draftRevision"])
    except HTTPError as error:
        if error.code == 404:
            return 0
        raise


def publish(admin_url: str, slug: str, draft: object) -> Any:
    article = f"{admin_url}/v1/articles/{quote(slug, safe='')}"
    saved = call("PUT", f"{article}/draft", {"expectedDraftRevision": draft_revision(article), "draft": draft})
    # The revisions and the key are chosen once. Newer revisions would publish text that this caller never saw.
    revisions = {"expectedDraftRevision": saved["draftRevision"], "expectedStateRevision": saved["stateRevision"]}
    return call("POST", f"{article}/publish", revisions, key=str(uuid.uuid4()))


if __name__ == "__main__":
    admin_url, slug, file = sys.argv[1:]
    try:
        print(json.dumps(publish(admin_url, slug, json.loads(Path(file).read_bytes()))["urls"]))
    except HTTPError as refusal:
        sys.exit(refusal.read().decode())
