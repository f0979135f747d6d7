"""From a user's settings to the runs that they ask for."""
