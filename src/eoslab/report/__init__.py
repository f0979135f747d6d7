"""Stage 7: tables, figures and the HTML report."""
