from esper_fixtures import fresh_esper, motion  # noqa: F401
