"""The prints on bottles, cans and boxes. Words are large: a label is some 30 pixels across."""

import numpy as np

from robomem.geometry import Array
from robomem_sim.home.modelling.model import Color
from robomem_sim.home.modelling.sheet import GILT, GREEN, INK, PAPER, RED, Sheet

_YELLOW: Color = (1.0, 0.85, 0.15)


def label(paper: Color, ink: Color, *words: str) -> Array:
    """Lines of words between two rules, the first line largest."""
    sheet = Sheet(96, 96, paper)
    sheet.band(0.05, 0.12, ink)
    sheet.band(0.88, 0.95, ink)
    for line, word in enumerate(words):
        size = min(0.3 - 0.08 * line, 1.3 / len(word))
        sheet.write(word, 0.5, 0.64 - 0.13 * len(words) + 0.28 * line, size, ink)
    return sheet.picture()


def soda(color: Color, name: str) -> Array:
    sheet = Sheet(96, 96, color)
    across = np.linspace(0, 1, 17)
    sheet.line([(x, 0.7 + 0.07 * np.sin(2 * np.pi * x)) for x in across], 0.07, PAPER)
    sheet.write(name, 0.5, 0.38, 0.32, PAPER)
    return sheet.picture()


def preserves(paper: Color, fruit: Color, name: str) -> Array:
    """A name above a picture of round fruit."""
    sheet = Sheet(96, 80, paper)
    sheet.write(name, 0.5, 0.22, min(0.36, 1.6 / len(name)), INK)
    for x, y in ((0.36, 0.7), (0.62, 0.72)):
        sheet.disc(x, y, 0.19, fruit)
        sheet.disc(x, y - 0.17, 0.05, GREEN, 2)
    return sheet.picture()


def milk(color: Color) -> Array:
    sheet = Sheet(64, 128, PAPER)
    wave = [(x, 0.72 + 0.03 * np.sin(2 * np.pi * x)) for x in np.linspace(0, 1, 9)]
    sheet.polygon([*wave, (1, 1), (0, 1)], color)
    sheet.write("MILK", 0.5, 0.25, 0.19, color)
    for x, y, radius in ((0.25, 0.5, 0.06), (0.36, 0.55, 0.05), (0.74, 0.56, 0.055)):
        sheet.disc(x, y, radius, INK, 1.3)
    sheet.write("1 L", 0.5, 0.88, 0.12, PAPER)
    return sheet.picture()


def cereal(color: Color, name: str) -> Array:
    """A bowl of flakes under a name."""
    sheet = Sheet(96, 128, color)
    sheet.block(0.04, 0.05, 0.96, 0.42, PAPER)
    sheet.write(name, 0.5, 0.15, 0.2, RED)
    sheet.write("CEREAL", 0.5, 0.33, 0.16, INK)
    sheet.disc(0.5, 0.74, 0.2, PAPER, 1.5)
    for x, y, tone in np.random.default_rng(0).uniform(-1, 1, (45, 3)):
        flake = (0.88 + 0.1 * tone, 0.58 + 0.17 * tone, 0.15)
        sheet.disc(0.5 + 0.33 * x, 0.64 + 0.11 * y * (1.1 - x * x), 0.035, flake)
    return sheet.picture()


def shampoo(color: Color) -> Array:
    sheet = Sheet(96, 128, color)
    sheet.write("Shampoo", 0.5, 0.2, 0.165, INK)
    for x in (0.3, 0.44, 0.58):
        hair = [(x + 0.08 * np.sin(9 * y), y) for y in np.linspace(0.38, 0.9, 9)]
        sheet.line(hair, 0.06, PAPER)
    sheet.band(0, 0.05, GILT)
    return sheet.picture()


def prescription() -> Array:
    sheet = Sheet(80, 64, PAPER)
    sheet.band(0, 0.16, (0.15, 0.35, 0.75))
    sheet.write("Rx", 0.28, 0.42, 0.42, INK)
    for y, right in ((0.7, 0.85), (0.84, 0.7)):
        sheet.block(0.1, y, right, y + 0.05, INK)
    sheet.block(0.58, 0.3, 0.88, 0.52, _YELLOW)
    return sheet.picture()


def first_aid(color: Color) -> Array:
    sheet = Sheet(96, 72, color)
    sheet.block(0.43, 0.1, 0.57, 0.66, PAPER)
    sheet.block(0.29, 0.285, 0.71, 0.475, PAPER)
    sheet.write("FIRST AID", 0.5, 0.83, 0.22, PAPER)
    return sheet.picture()


def blossoms(color: Color) -> Array:
    """White flowers on a colour."""
    sheet = Sheet(96, 48, color)
    for x, y in ((0.14, 0.3), (0.38, 0.7), (0.62, 0.3), (0.86, 0.7)):
        for angle in np.arange(5) * 2 * np.pi / 5:
            sheet.disc(x + 0.055 * np.cos(angle), y + 0.11 * np.sin(angle), 0.07, PAPER)
        sheet.disc(x, y, 0.05, _YELLOW)
    return sheet.picture()
