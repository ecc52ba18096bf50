"""Turns a terminal's contents, with their colour codes, into SVG."""
import html
import re
import unicodedata

CELL_WIDTH, CELL_HEIGHT, MARGIN = 8.43, 18, 10
PALETTE = ["#16181d", "#e5534b", "#57ab5a", "#d9a73a", "#2f5fb3", "#b083f0", "#39b5c7", "#e6e6e6"]


def styled_cells(line: str, state: set[int]) -> list[tuple[str, str, str, bool, bool]]:
    """Each character with its ink, paper, boldness and underline."""
    cells = []
    for index, part in enumerate(re.split(r"\x1b\[([\d;]*)m", line)):
        if index % 2:
            for code in map(int, (part or "0").split(";")):
                state -= {old for old in state if code == 0 or old // 10 == code // 10 > 2}
                state.add(code)
            continue
        ink = next((PALETTE[code - 30] for code in state if 30 <= code < 38),
                   "#8b929c" if 2 in state else "#d0d4da")
        paper = next((PALETTE[code - 40] for code in state if 40 <= code < 48), PALETTE[0])
        if 7 in state:
            ink, paper = paper, ink
        cells += [(char, ink, paper, 1 in state, 4 in state) for char in part]
    return cells


def to_svg(screen: str, columns: int) -> str:
    papers, texts = [], []
    state: set[int] = set()
    lines = screen.splitlines()
    for row, line in enumerate(lines):
        runs: list[tuple[int, int, str, tuple[str, str, bool, bool]]] = []
        column = 0
        for char, ink, paper, bold, underline in styled_cells(line, state):
            look = ink, paper, bold, underline
            width = 2 if unicodedata.east_asian_width(char) in "WF" else 1
            if runs and runs[-1][3] == look and width == 1 and runs[-1][1] == len(runs[-1][2]):
                runs[-1] = runs[-1][0], runs[-1][1] + 1, runs[-1][2] + char, look
            else:
                runs.append((column, width, char, look))
            column += width
        top = MARGIN + row * CELL_HEIGHT
        for start, width, text, (ink, paper, bold, underline) in runs:
            x, size = f'x="{MARGIN + start * CELL_WIDTH:.1f}"', f"{width * CELL_WIDTH:.1f}"
            if paper != PALETTE[0]:
                papers.append(f'<rect {x} y="{top}" width="{size}" height="18" fill="{paper}"/>')
            if underline:
                papers.append(f'<rect {x} y="{top + 16}" width="{size}" height="1" fill="{ink}"/>')
            if text.strip():
                weight = ' font-weight="bold"' if bold else ""
                texts.append(f'<text {x} y="{top + 13}" fill="{ink}" textLength="{size}"{weight}'
                             f' xml:space="preserve">{html.escape(text)}</text>')
    return "\n".join([
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{columns * CELL_WIDTH + 2 * MARGIN:.0f}"'
        f' height="{len(lines) * CELL_HEIGHT + 2 * MARGIN}" font-size="14"'
        ' font-family="DejaVu Sans Mono, Menlo, Consolas, monospace">',
        f'<rect width="100%" height="100%" rx="6" fill="{PALETTE[0]}"/>', *papers, *texts,
        "</svg>\n"])
