"""The one reader of corpus files. docs/data.md states its rules."""
