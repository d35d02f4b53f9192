"""Ways in which people and spreadsheets save one table. Each turns rows into text."""

import csv
import io


def saved(rows, separator=",", cell=str):
    text = io.StringIO()
    csv.writer(text, delimiter=separator).writerows([map(cell, row) for row in rows])
    return text.getvalue()


VARIANTS = {
    "plain": saved,
    "semicolons": lambda rows: saved(rows, ";"),
    "decimal commas": lambda rows: saved(rows, ";", lambda cell: str(cell).replace(".", ",")),
    "tabs": lambda rows: saved(rows, "\t"),
    "stray blanks": lambda rows: saved(rows, ";", lambda cell: f" {cell}\t").replace(";", " ; "),
    "byte-order mark": lambda rows: "\ufeff" + saved(rows),
    "capitals": lambda rows: saved(rows).upper(),
    "empty rows": lambda rows: saved([[], *rows[:2], [""] * 6, [], *rows[2:], [""] * 6]),
    "title": lambda rows: "Tank 3, filmed 2024-05-01\n\n" + saved(rows, ";"),
}
