"""The picture of rate against batch size."""

from matplotlib.figure import Figure

STYLES = [("#0072B2", "-"), ("#56B4E9", "-"), ("#D55E00", "-"), ("#555555", "--"), ("#999999", ":")]


def draw(curves, path):
    """`curves` maps a name to {size: steps per second}."""
    figure = Figure(figsize=(7.5, 4.4), dpi=130, layout="constrained")
    axes = figure.subplots()
    for (name, rates), (color, line) in zip(curves.items(), STYLES, strict=True):
        axes.loglog(list(rates), list(rates.values()), line, color=color, marker="o", label=name)
        axes.set_xticks(list(rates), [f"{size:,}" for size in rates])
    axes.minorticks_off()
    axes.yaxis.set_major_formatter("{x:,.0f}")
    axes.set(xlabel="games in the batch", ylabel="steps per second")
    axes.set_title("Random legal play on one core, choice of actions included", loc="left")
    axes.spines[["top", "right"]].set_visible(False)
    axes.grid(alpha=0.25)
    axes.legend(frameon=False, loc="lower right")
    path.parent.mkdir(parents=True, exist_ok=True)
    figure.savefig(path)
