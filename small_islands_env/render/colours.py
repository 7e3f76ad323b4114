"""The colours of all pictures."""

INK, MUTED, PAPER, PANEL, RULE = "#22313b", "#62707a", "#f6f1e4", "#fffdf7", "#ddd5c0"
DEEP, SEA, SHALLOWS, FOAM = "#173f5c", "#3d9bc4", "#6cc3d8", "#d9f4f2"
SAND, GRASS, GOLD, GREY = "#f5e2ab", "#c3dd8c", "#ffcf4a", "#9aa3a9"
SEAT_COLOURS = ("#d9382f", "#ffffff", "#f7c325", "#8348b5")
SEAT_INKS = ("#ffffff", INK, INK, "#ffffff")
