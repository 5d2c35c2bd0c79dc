"""The rows with peers, as an SVG bar chart."""

from typing import Any

LABELS, BARS, LINE = 130, 480, 22


def as_svg(report: dict[str, dict[str, Any]]) -> str:
    groups = {
        key: {"Survey Inbox": row["ours"], **row["peers"]}
        for key, row in report.items()
        if "peers" in row
    }
    shapes, y = [], 0
    for key, rates in groups.items():
        y += LINE + 8
        shapes.append(f'<text x="10" y="{y}" font-weight="bold">{key}, messages a second</text>')
        for name, rate in rates.items():
            y += LINE
            width = round(BARS * rate / max(rates.values()))
            colour = "#1f6fb2" if name == "Survey Inbox" else "#aab4bd"
            shapes += [
                f'<text x="{LABELS - 8}" y="{y}" text-anchor="end">{name}</text>',
                f'<rect x="{LABELS}" y="{y - 13}" width="{width}" height="17" fill="{colour}"/>',
                f'<text x="{LABELS + width + 6}" y="{y}">{rate:,.0f}</text>',
            ]
    size = f'width="{LABELS + BARS + 70}" height="{y + 16}"'
    opening = (
        f'<svg xmlns="http://www.w3.org/2000/svg" {size} font-family="sans-serif" font-size="13">'
    )
    return "\n".join([opening, f'<rect {size} fill="#fff"/>', *shapes, "</svg>\n"])
