"""eoslab's own tasks, conditions, stop rules, metrics and models, registered just as a plug-in's are."""
