"""Immutable specifications: all the settings that decide a result, and none that do not.

Specs are stored with runs, and name their folders by the settings that differ from the defaults. So a field
added later needs a default that keeps the earlier behaviour, and no default here may ever change.
"""
