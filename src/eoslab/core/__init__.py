"""What every other package rests on: specs, the registry, plug-ins, revisions, files and errors."""
