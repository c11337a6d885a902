"""The results of the races, as text, Markdown and a chart."""

import re
from pathlib import Path

from races import OURS

DOCS = Path(__file__).parents[1] / "docs"
TOPICS = [
    "fit",
    "regress",
    "many",
    "tables",
    "neighbors",
    "robust",
    "geometry",
    "finding",
    "ranks",
    "compiled",
]


def duration(seconds):
    unit, name = (
        (1, "s") if seconds >= 0.9995 else (1e-3, "ms") if seconds >= 0.9995e-3 else (1e-6, "µs")
    )
    return f"{seconds / unit:.3g} {name}"


def times(ratio):
    return f"{ratio:,.0f}×" if ratio >= 100 else f"{ratio:.3g}×"


def error(entry):
    return "" if entry["error"] is None else f"{entry['error']:.0e}"


def outcome(entries):
    """Our entry, that of the peer to beat, and the ratio of their times."""
    ours = next((entry for entry in entries if entry["name"] == OURS), None)
    peers = [entry for entry in entries if entry is not ours]
    if ours is None or not peers:
        return ours, None, None
    named = [entry for entry in peers if entry["name"] == ours["against"]]
    rival = min(named or peers, key=lambda entry: entry["time"])
    return ours, rival, rival["time"] / ours["time"]


def text_table(races):
    lines = [f"\n{'':34}{'time':>10}{'ratio':>9}{'error':>8}"]
    for title, entries in races.items():
        ours, rival, ratio = outcome(entries)
        lines.append(title)
        for entry in entries:
            relative = f"{entry['time'] / ours['time']:.2f}x" if ours else ""
            line = f"    {entry['name']:30}{duration(entry['time']):>10}{relative:>9}"
            line += f"{error(entry):>8}"
            if entry is rival and (target := entry["target"]):
                line += f"  target {target}x: {'met' if ratio >= target else 'MISSED'}"
            lines.append(line)
    return "\n".join(lines)


def markdown(header, rows):
    return "\n".join(f"| {' | '.join(row)} |" for row in [header, ["---"] * len(header), *rows])


def comparison(races):
    rows = []
    for title, entries in races:
        ours, rival, ratio = outcome(entries)
        others = [
            f"{e['name']} {times(e['time'] / ours['time'])}"
            for e in entries
            if e is not ours and e is not rival
        ]
        rows.append(
            [
                title,
                duration(ours["time"]),
                error(ours),
                rival["name"],
                duration(rival["time"]),
                error(rival),
                f"**{ratio:.3g}×**",
                ", ".join(others),
            ]
        )
    header = ["job", "fitline", "error", "peer", "time", "error", "ratio", "others"]
    used = [i for i in range(len(header)) if any(row[i] for row in rows)]
    return markdown([header[i] for i in used], [[row[i] for i in used] for row in rows])


def publish(races):
    def of(topic):
        return [
            (title, entries) for title, entries in races.items() if entries[0]["topic"] == topic
        ]

    main = [race for topic in TOPICS for race in of(topic) if len(race[1]) > 1]
    closest = sorted(of("width"), key=lambda race: outcome(race[1])[2] / race[1][0]["target"])[:10]
    growth = [
        [
            title.removesuffix(", growing"),
            duration(entries[0]["time"]),
            *(f"{entries[1][key] / entries[0][key]:.1f}×" for key in ("time", "memory")),
        ]
        for title, entries in of("growth")
    ]
    tables = {
        "main": comparison(main),
        "closest": comparison(closest),
        "growth": markdown(
            ["job", "time", "time at 10× the size", "memory at 10× the size"], growth
        ),
    }
    page = DOCS / "benchmarks.md"
    text = page.read_text()
    for name, table in tables.items():
        if table.count("\n") < 2:
            continue  # none of its races was run
        text = re.sub(
            rf"(<!-- {name} -->\n).*?(<!-- end -->)",
            rf"\g<1>{table}\n\2",
            text,
            count=1,
            flags=re.S,
        )
    page.write_text(text)
    if main:
        chart([race for race in main if race[1][0]["target"]])


def chart(races):
    import matplotlib.pyplot as plt

    figure, ax = plt.subplots(figsize=(9, 0.24 * len(races) + 0.8), layout="constrained")
    outcomes = [outcome(entries) for _, entries in races]
    ax.barh([title for title, _ in races], [ratio - 1 for *_, ratio in outcomes], left=1)
    for row, (_, rival, ratio) in enumerate(outcomes):
        ax.text(1.1 * max(ratio, 1), row, f"{times(ratio)} {rival['name']}", size=8, va="center")
    ax.set(
        xscale="log",
        xlim=(0.03, 3000),
        ylim=(len(races) - 0.4, -0.6),
        xlabel="times faster than the peer",
    )
    ax.tick_params(axis="y", labelsize=8, length=0)
    ax.spines[["top", "right"]].set_visible(False)
    figure.savefig(DOCS / "images" / "benchmarks.png", dpi=100)
