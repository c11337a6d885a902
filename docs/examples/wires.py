"""Pick the wires out of an airborne LAS or LAZ file, and fit straight pieces to them.

    python wires.py scan.laz [picture.png]

A wire point has neighbours that lie along a thin, nearly level line, and many more like it nearby.
Needs laspy (with lazrs for LAZ), and Matplotlib for the picture. Lengths are in metres.
"""

import argparse

import laspy
import numpy as np

import fitline

WIRE_CLASS = 14
MOST_GAP = 3.0


def find_wires(points):
    """A mask of the wire points."""
    # A short reach separates wires that run side by side, and a long one spans the gaps in thinly
    # sampled ones.
    seeds = np.zeros(len(points), bool)
    for radius, least_points in [(0.6, 4), (1.5, 5), (3.0, 6)]:
        local = fitline.fit(points, by=fitline.Neighbors(radius=radius))
        level = np.abs(local.direction[:, 2]) < 0.4
        seeds |= (local.linearity > 0.85) & level & (local.count >= least_points)

    # Chance alignments in trees and at edges are few among their neighbours.
    around = fitline.Neighbors(radius=2.0, at=points)
    return fitline.fit(points[seeds], by=around).count > 0.5 * fitline.fit(points, by=around).count


def straight_pieces(points):
    """Lines along the wires. A wire sags, so it takes several, and none crosses a hole."""
    return fitline.find_lines(points, threshold=0.15, max_gap=MOST_GAP, min_count=10)


def draw(points, wires, pieces, path):
    import matplotlib.pyplot as plt

    # Seen from above and from the side, along the wires' own direction.
    span = fitline.fit(points[wires, :2])
    along, across = ((points[:, :2] - span.point) @ span.axes.T).T
    end_along, end_across = ((pieces.ends[..., :2] - span.point) @ span.axes.T).T
    figure, axes = plt.subplots(2, figsize=(10, 7), sharex=True, layout="constrained")
    views = [
        (across, end_across, "across (m)"),
        (points[:, 2], pieces.ends[..., 2].T, "height (m)"),
    ]
    for ax, (height, end_height, label) in zip(axes, views, strict=True):
        ax.plot(along[~wires], height[~wires], ",", color="silver")
        ax.plot(along[wires], height[wires], ",", color="black")
        ax.plot(end_along, end_height, linewidth=0.8)
        ax.set(ylabel=label)
    axes[1].set(xlabel="along (m)")
    figure.savefig(path)


def main():
    parser = argparse.ArgumentParser(description="Pick the wires out of a LAS or LAZ file.")
    parser.add_argument("scan")
    parser.add_argument("picture", nargs="?")
    arguments = parser.parse_args()

    scan = laspy.read(arguments.scan)
    points = scan.xyz
    wires = find_wires(points)
    print(f"{wires.sum()} of {len(points)} points are wire")

    labelled = np.asarray(scan.classification) == WIRE_CLASS
    if labelled.any() and wires.any():
        precision, recall = labelled[wires].mean(), wires[labelled].mean()
        print(f"against class 14: precision {precision:.3f}, recall {recall:.3f}")

    pieces = straight_pieces(points[wires])
    print(f"{len(pieces)} straight pieces hold {pieces.count.sum()} of them")
    if arguments.picture and wires.any():
        draw(points, wires, pieces, arguments.picture)


if __name__ == "__main__":
    main()
