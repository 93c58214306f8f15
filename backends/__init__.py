"""The bundle format and the runtimes that execute its graphs.

Every Pagebox process imports this package before any runtime, so telemetry is switched off here.
"""

import os

os.environ.update(OPENVINO_TELEMETRY_OPTOUT="1", ORT_DISABLE_TELEMETRY="1", NNCF_CI="1")
