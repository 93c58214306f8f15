"""The lock that is held round every use of PyMuPDF, which is not thread-safe."""

import threading

LOCK = threading.RLock()
