import signal


def pytest_configure():
    """A shell's background job starts with Ctrl-C ignored, and some tests send it."""
    signal.signal(signal.SIGINT, signal.default_int_handler)
