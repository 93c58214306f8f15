"""Released code only: sends files, approves what the box holds, and prints the documents.

The arguments are an endpoint, and then PROFILE=FILE for each file.
"""

import sys

import msgspec
from appliance.review.messages import Edits
from appliance.service.protocol import Approve, ListHeld, View

from appliance.client import Client, Options, new_job_id

client = Client(sys.argv[1], patience=60)
documents = []
for profile, _, path in (argument.partition("=") for argument in sys.argv[2:]):
    options = Options(fields=profile or None, formulas="off", locale="en_GB")
    sent = final = client.parse(path, options, job_id=(job_id := new_job_id()))
    for waiting in client.request(ListHeld(1)).held:
        view = client.request(View(1, waiting.ticket)).view
        assert view.picture and view.page.review
        chosen = {name: f.candidates[0] for name, f in view.fields.items() if f.candidates}
        client.request(Approve(1, waiting.ticket, Edits(fields=chosen)))
    if sent.flagged_pages:
        final = client.corrections(job_id).apply(sent)
    documents.append({"sent": sent, "final": final})
client.status()
print(msgspec.json.encode(documents).decode())
