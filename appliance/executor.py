"""Run a step that needs only pixels beside the reading, on a core that would else stand idle.

Such a step must not wait for another, since the threads are few.
"""

from concurrent.futures import ThreadPoolExecutor

aside = ThreadPoolExecutor(thread_name_prefix="aside").submit
