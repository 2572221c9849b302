"""Stream a multipart upload straight into a job's folder."""

import os
import threading
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from fastapi import Request
from python_multipart import create_form_parser
from python_multipart.exceptions import FormParserError
from python_multipart.multipart import Field, File
from starlette.concurrency import run_in_threadpool

from topolens.errors import InvalidInputError, LimitError

MAX_FILES = 100_000


@dataclass
class Upload:
    files: list[tuple[str, Path]] = field(default_factory=list)  # the client's name, and ours
    fields: dict[str, str] = field(default_factory=dict)


async def receive(request: Request, folder: Path, part: str) -> Upload:
    """Return once every file is safely on disk."""
    upload = Upload()

    def on_field(each: Field) -> None:
        name, value = (each.field_name or b"").decode(), (each.value or b"").decode()
        if upload.fields.setdefault(name, value) != value:
            raise InvalidInputError(f"Give `{name}` only once.")

    def on_file(each: File) -> None:
        if len(upload.files) == MAX_FILES:
            raise LimitError(f"One request takes at most {MAX_FILES:,} files.")
        if each.in_memory:
            each.flush_to_disk()
        each.file_object.flush()
        os.fsync(each.file_object.fileno())
        each.close()
        name = (each.file_name or b"").decode(errors="replace")[:1000]
        upload.files.append((name, Path(os.fsdecode(each.actual_file_name or b""))))

    folder.mkdir(parents=True)
    config = {
        "UPLOAD_DIR": str(folder),
        "UPLOAD_DELETE_TMP": False,
        "MAX_FIELDS": 20,
        "MAX_FIELD_SIZE": 10_000_000,
    }
    headers = {"Content-Type": request.headers.get("content-type", "").encode("latin-1")}
    try:
        if headers["Content-Type"].lower().startswith(b"multipart/form-data"):
            parser = create_form_parser(headers, on_field, on_file, config)
            ended = threading.Event()
            parser.on_end = ended.set
            async for chunk in request.stream():
                await run_in_threadpool(parser.write, chunk)
            parser.finalize()
            if not ended.is_set():
                raise FormParserError("it stops before its last boundary.")
    except (FormParserError, ValueError) as error:
        if isinstance(error, InvalidInputError):
            raise
        raise InvalidInputError(f"The upload is not a valid multipart form: {error}") from None
    if not upload.files:
        raise InvalidInputError(f"Send a multipart form with at least one file as `{part}`.")
    return upload


def form_schema(required: str, **properties: dict[str, Any]) -> dict[str, Any]:
    """Describe for OpenAPI a form that `receive` reads."""
    schema = {"type": "object", "required": [required], "properties": properties}
    return {
        "requestBody": {"required": True, "content": {"multipart/form-data": {"schema": schema}}}
    }
