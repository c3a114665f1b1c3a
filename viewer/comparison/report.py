"""A comparison as one self-contained web page."""

import base64
import io
from collections.abc import Sequence
from html import escape
from importlib.resources import files
from string import Template

import numpy as np
from PIL import Image

from hslview.formats import Finding, Severity
from hslview.formats.support.arrays import Array
from hslview.formats.support.messages import listing
from hslview.formats.support.progress import Progress
from hslview.viewer.command_line import command_line
from hslview.viewer.comparison import causes
from hslview.viewer.comparison.moments import Moment, worst_moment
from hslview.viewer.comparison.result import Comparison, MeshResult
from hslview.viewer.comparison.side import both_renderers
from hslview.viewer.grouping import grouped
from hslview.viewer.project import Project

_MOST_MOMENTS = 40  # each is about 150 KB of pictures
_MOMENTS_OF_A_GOOD_COOK = 3
_MOST_SPARKLINES = 300
_NOT_PICTURED = {causes.CUT_OFF.name, causes.WRONG_IN_ONE_EYE.name}  # only a headset shows them
_RINGS = '<span class="good">◯ its place</span> <span class="error">◯ where the cook has it</span>'


def report_page(comparison: Comparison, project: Project, progress: Progress) -> str:
    """Return the HTML of a project's comparison, with pictures of the worst meshes."""
    source, cooked, shaders = project.source, project.cooked(), project.shaders
    command = ["hslview", *project.words()]
    ranked = comparison.worst_first()
    faulty = [mesh for mesh in ranked if set(mesh.causes) - _NOT_PICTURED]
    pictured = faulty[:_MOST_MOMENTS] or ranked[:_MOMENTS_OF_A_GOOD_COOK]
    numbers = {mesh: number for number, mesh in enumerate(comparison.meshes)}
    sections: list[str] = []
    with both_renderers(source, cooked, shaders) as (of_source, of_cook):
        for mesh in pictured:
            progress("drawing the report", len(sections), len(pictured))
            about = [f for f in comparison.findings if f.instance == mesh.id]
            time = next((f.time for f in about if f.code in mesh.causes and f.time), None)
            of_source.focus([numbers[mesh]])
            of_cook.focus(mesh.cooked)
            moment = worst_moment(of_source, of_cook, numbers[mesh], mesh, time)
            sections.append(_section(numbers[mesh], mesh, moment, about, command))
    covered = {mesh.id for mesh in pictured}
    others = [finding for finding in comparison.findings if finding.instance not in covered]
    errors = [finding for finding in others if finding.severity is Severity.ERROR]
    others = [finding for finding in others if finding.severity is not Severity.ERROR]
    rows = [
        _row(mesh, numbers[mesh] if mesh in pictured else None, rank < _MOST_SPARKLINES)
        for rank, mesh in enumerate(ranked)
    ]
    template = files("hslview.assets").joinpath("report.html").read_text(encoding="utf-8")
    return Template(template).substitute(
        source=escape(source.name),
        cooked=escape(cooked.name),
        outcome="pass" if comparison.ok else "fail",
        verdict=escape(comparison.verdict),
        errors=_findings(errors) if errors else "",
        rows="\n".join(rows),
        moments="\n".join(sections),
        findings=f"<h2>Other findings</h2>{_findings(others)}" if others else "",
    )


def _row(mesh: MeshResult, section: int | None, sparkline: bool) -> str:
    name = escape(mesh.name)
    codes = " ".join(f'<code class="error">{code}</code>' for code in mesh.causes)
    numbers = (mesh.max_error_mm, mesh.tolerance_mm, mesh.worst_time)
    cells = [
        f"<td>{name}</td>" if section is None else f'<td><a href="#m{section}">{name}</a></td>',
        *(
            '<td class="number" data-value="Infinity">–</td>'
            if value is None
            else f'<td class="number" data-value="{value}">{value:,.2f}</td>'
            for value in numbers
        ),
        f"<td>{_plot(mesh, 140, 22, axes=False) if sparkline else ''}</td>",
        f"<td>{codes} <small>{mesh.excuse}</small></td>",
    ]
    return f"<tr>{''.join(cells)}</tr>"


def _section(
    number: int, mesh: MeshResult, moment: Moment, findings: list[Finding], command: Sequence[str]
) -> str:
    camera = moment.camera
    flags = {
        "camera_position": camera.position,
        "camera_focal_point": camera.focal_point,
        "camera_view_angle": camera.view_angle,
        "animation_time": moment.time,
        "hide": moment.hidden,
    }
    hidden = f", without {escape(listing(moment.hidden))}" if moment.hidden else ""
    return f"""<section id="m{number}">
<h3>{escape(mesh.name)} <small>at {moment.time:.2f} s{hidden}</small></h3>
{_findings(findings)}
<figure class="wipe"><div>{_image(moment.source, "source")}{_image(moment.cooked, "cook")}</div>
<figcaption><span>Source</span><span>{_RINGS * moment.ringed}</span><span>Cook</span></figcaption>
<p><input type="range" min="0" max="100" value="50" aria-label="Wipe between source and cook">
<label><input type="checkbox"> Wipe</label></p></figure>
<div class="pictures">
<figure>{_image(moment.heat, "heat map")}
<figcaption><span>FLIP difference</span><span class="scale">0 <i></i> 1</span></figcaption></figure>
{_plot(mesh, 520, 300, axes=True)}
</div>
<pre>{escape(command_line(command, flags))}</pre>
</section>"""


def _findings(findings: list[Finding]) -> str:
    items = []
    for code, severity, text, members in grouped(findings):
        if len(members) == 1:
            said = escape(members[0].finding.message)
        else:
            lines = "<br>".join(escape(each.line) for each in members)
            said = (
                f"{escape(text)}<details><summary>All {len(members):,}</summary>{lines}</details>"
            )
        items.append(f'<li><code class="{severity}">{code}</code> {said}')
    return f'<ul class="findings">{"".join(items)}</ul>'


def _image(pixels: Array, what: str) -> str:
    encoded = io.BytesIO()
    Image.fromarray(pixels).save(encoded, "JPEG", quality=88, subsampling=0)
    data = base64.b64encode(encoded.getvalue()).decode()
    return f'<img alt="{what}" src="data:image/jpeg;base64,{data}">'


def _plot(mesh: MeshResult, width: int, height: int, *, axes: bool) -> str:
    """Return an SVG plot of error over time, with the tolerance as a dashed line."""
    if len(mesh.times) < 2 or mesh.max_error_mm is None or mesh.tolerance_mm is None:
        return ""
    left, bottom = (84, height - 22) if axes else (1, height - 1)
    top, end = max(mesh.max_error_mm, mesh.tolerance_mm), mesh.times[-1]
    # One point for each pixel column is enough, if it is the column's worst.
    columns = (mesh.times / end * (width - left - 2)).astype(int) + left
    starts = np.flatnonzero(np.diff(columns, prepend=-1))
    worst = np.maximum.reduceat(mesh.errors_mm, starts)
    ceiling = 8 if axes else 1
    *heights, limit = bottom - np.append(worst, mesh.tolerance_mm) / top * (bottom - ceiling)
    points = " ".join(f"{x},{y:.1f}" for x, y in zip(columns[starts], heights, strict=True))
    parts = [
        f'<path class="limit" d="M{left},{limit:.1f}H{width}"/>',
        f'<polyline class="{"over" if limit > ceiling + 0.01 else "within"}" points="{points}"/>',
    ]
    if axes:
        parts += [
            f'<path class="axis" d="M{left},0V{bottom}H{width}"/>',
            f'<text x="{left - 6}" y="{ceiling + 4}" text-anchor="end">{top:,.1f} mm</text>',
            f'<text x="{left - 6}" y="{bottom}" text-anchor="end">0</text>',
            f'<text x="{left}" y="{height - 5}">0 s</text>',
            f'<text x="{width}" y="{height - 5}" text-anchor="end">{end:.1f} s</text>',
        ]
    kind = "plot" if axes else "spark"
    label = 'role="img" aria-label="Error over time"'
    return f'<svg class="{kind}" viewBox="0 0 {width} {height}" {label}>{"".join(parts)}</svg>'
