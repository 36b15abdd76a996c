"""Summarizes a fitted model as an HTML table, for notebooks."""

import html
import json
from typing import Any

from ftrl._model import columns_by_role

MAX_NAMES = 20
METRICS = {
    "log_loss": ("Log loss", "lower is better"),
    "auc": ("AUC", "0.5 is chance, and 1 is perfect"),
    "normalized_entropy": ("Normalized entropy", "below 1 beats a constant prediction"),
    "calibration": ("Calibration", "predicted clicks over observed clicks"),
}
# Notebooks align cells to the right. Colors are left to the notebook's theme.
CELL_STYLE = "text-align: left; vertical-align: top; overflow-wrap: anywhere"

Section = dict[str, str]


def summary_html(described: dict[str, Any], metrics: dict[str, Any]) -> str:
    """Returns the table for what `inspect` has described. `metrics` may be empty."""
    sections = {
        "Model": _model_section(described),
        "Last training, with each row scored before it was learned": _metrics_section(metrics),
        "Columns": _columns_section(described["schema"]),
        "Settings": _settings_section(described["settings"]),
    }
    rows = []
    for title, section in sections.items():
        if section:
            rows.append(f'<tr><th colspan="2" style="{CELL_STYLE}">{title}</th></tr>')
        rows += [f"<tr>{_cell(name)}{_cell(text)}</tr>" for name, text in section.items()]
    # The classes keep MathJax from reading the text between two dollar signs as a formula.
    return f'<table class="ftrl-summary tex2jax_ignore mathjax_ignore">{"".join(rows)}</table>'


def _cell(text: str) -> str:
    return f'<td style="{CELL_STYLE}">{html.escape(text)}</td>'


def _model_section(described: dict[str, Any]) -> Section:
    section = {"Rows learned": f"{described['rows_learned']:,}"}
    if "first_learned" in described:
        section["Period learned"] = f"{described['first_learned']} to {described['last_learned']}"
    if "classes" in described["schema"]:
        section["Predicts the class"] = repr(json.loads(described["schema"]["classes"])[1])
    section["Nonzero weights"] = f"{described['nonzero_weights']:,}"
    if "factor_vectors" in described:
        section["Factor vectors"] = f"{described['factor_vectors']:,}"
    slots = 2 ** described["settings"]["bits"]
    section["Table"] = f"{described['touched_slots']:,} of {slots:,} slots are in use"
    if described["kind"] == "export":
        section["Kind"] = "An export, which can score but cannot continue training"
    return section


def _metrics_section(metrics: dict[str, Any]) -> Section:
    section = {"Rows": f"{metrics['rows']:,}"} if "rows" in metrics else {}
    for key, (name, meaning) in METRICS.items():
        # A metric that is undefined, such as the AUC of one class, is not a number.
        if isinstance(metrics.get(key), int | float):
            section[name] = f"{metrics[key]:.4f} ({meaning})"
    return section


def _columns_section(schema: dict[str, Any]) -> Section:
    lists = {"label": []} | columns_by_role(schema) | {"cross": schema.get("crosses", [])}
    section = {role: _short_list(names) for role, names in lists.items() if names}
    if "history" in schema:
        section["history"] = (
            f"{_short_list(schema['history'])}, in steps of {schema['history_step']}"
        )
    return section


def _settings_section(settings: dict[str, Any]) -> Section:
    """Puts the settings on two lines, as they would be written in Python."""
    lines: dict[str, list[str]] = {}
    for name, value in (settings | {"seed": int(settings["seed"])}).items():
        if value is not None:
            line = "Factors" if name.startswith("factor") else "Learning"
            lines.setdefault(line, []).append(f"{name}={value!r}")
    return {line: ", ".join(items) for line, items in lines.items()}


def _short_list(names: list[str]) -> str:
    more = f" and {len(names) - MAX_NAMES:,} more" if len(names) > MAX_NAMES else ""
    return ", ".join(names[:MAX_NAMES]) + more
