"""A package, so that its tests can share a browser, and end it before other tests need the event loop."""
