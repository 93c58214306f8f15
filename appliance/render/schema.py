"""The JSON Schema: `python -m appliance.render.schema > docs/document.schema.json`."""

import json

import msgspec

from appliance.document import Document


def schema_text() -> str:
    dialect = {"$schema": "https://json-schema.org/draft/2020-12/schema"}
    return json.dumps(dialect | msgspec.json.schema(Document), indent=2, ensure_ascii=False) + "\n"


if __name__ == "__main__":
    print(schema_text(), end="")
