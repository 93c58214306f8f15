"""The bundle format and the runtimes that execute its graphs.

Every Pagebox process imports this package before any runtime, so telemetry is switched off here.
"""

import os

os.environ.update(OPENVINO_TELEMETRY_OPTOUT="1", ORT_DISABLE_TELEMETRY="1", NNCF_CI="1")

# Holding only oneDNN to older instructions leaves OpenVINO's own kernels half held, and they crash.
if "ONEDNN_MAX_CPU_ISA" in os.environ:
    os.environ.setdefault("OV_CPU_MAX_ISA", os.environ["ONEDNN_MAX_CPU_ISA"])
