# From run records to what a reader sees, for this study and for the published record alike.

for suffix, summary in (("", study.summary), ("_published", study.published)):

    rule:
        name:
            f"collect_metrics{suffix}"
        input:
            summary.metrics.inputs,
        output:
            summary.metrics.output,
            summary.metrics.stamp,
        log:
            study.making(summary.metrics.output).log,
        localrule: True
        shell:
            JOB

    rule:
        name:
            f"tabulate_tables{suffix}"
        input:
            summary.tables.inputs,
        output:
            report(directory(summary.tables.output), patterns=["{table}.csv"], category="Tables"),
            summary.tables.stamp,
        log:
            study.making(summary.tables.output).log,
        localrule: True
        shell:
            JOB

    rule:
        name:
            f"draw_figures{suffix}"
        input:
            summary.figures.inputs,
        output:
            report(directory(summary.figures.output), patterns=["{figure}.png"], category="Figures"),
            summary.figures.stamp,
        log:
            study.making(summary.figures.output).log,
        localrule: True
        shell:
            JOB

    rule:
        name:
            f"render_report{suffix}"
        input:
            summary.report.inputs,
        output:
            summary.report.output,
            summary.report.stamp,
        log:
            study.making(summary.report.output).log,
        localrule: True
        shell:
            JOB
