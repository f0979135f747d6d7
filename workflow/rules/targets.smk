# What can be asked for by name. These rules run nothing themselves.


rule dyck:
    """Train and score the Dyck runs."""
    input:
        lambda _: study.experiment("dyck"),


rule scan:
    """Train and score the SCAN runs."""
    input:
        lambda _: study.experiment("scan"),


rule translation:
    """Train and score the translation runs."""
    input:
        lambda _: study.experiment("translation"),


rule tables:
    """metrics.csv and the tables."""
    input:
        study.target(study.summary.metrics, study.summary.tables),


rule figures:
    """The figures."""
    input:
        study.target(study.summary.figures),


rule report:
    """report.html."""
    input:
        study.target(study.summary.report),


rule published:
    """Rebuild results/published/ from its run records. Trains nothing."""
    input:
        study.target(*study.published),


rule unpublished:
    """Train and score the runs that results/published/ lacks."""
    input:
        lambda _: study.unpublished(),
