"""A seeded fuzzer of the readers. benchmarks/fuzz.py runs it for minutes, and the tests for seconds."""
