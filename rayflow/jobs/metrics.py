"""Prometheus metrics. Ray exports them from each node, with `ray_` before each name."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache

from ray.util.metrics import Counter, Histogram

QUERY_BUCKETS_SECONDS = [0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 10, 30]


@cache
def hours() -> Counter:
    return Counter("rayflow_footage_hours", "Hours of footage decoded and described.")


@cache
def failures() -> Counter:
    return Counter("rayflow_failures", "Recordings that were partial, held or failed.", ("status",))


@cache
def query_seconds() -> Histogram:
    return Histogram("rayflow_query_seconds", "Time taken to answer a request.", QUERY_BUCKETS_SECONDS, ("route",))


@cache
def _stage_seconds() -> Counter:
    return Counter("rayflow_stage_seconds", "Time spent in each stage, summed over workers.", ("stage",))


@contextmanager
def stage(name: str) -> Iterator[None]:
    began = time.perf_counter()
    yield
    _stage_seconds().inc(time.perf_counter() - began, {"stage": name})
