"""The Python client of a Pagebox daemon. It needs only pyzmq and msgspec."""

from appliance.client.asynchronous import AsyncClient, AsyncStack, new_job_id
from appliance.client.blocking import Client, Stack
from appliance.client.session import Box
from appliance.document import Document, Page
from appliance.options import Options
from appliance.protocol.messages import Accepted, Done, PageRead
from backends.errors import PageboxError

__all__ = [
    "Accepted",
    "AsyncClient",
    "AsyncStack",
    "Box",
    "Client",
    "Document",
    "Done",
    "Options",
    "Page",
    "PageRead",
    "PageboxError",
    "Stack",
    "new_job_id",
]
