"""One job of the workflow: `python -m eoslab.job RULE --flag VALUE ...`."""
