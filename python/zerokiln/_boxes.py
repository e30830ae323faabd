"""A position of Dots and Boxes as lists, which are read from its picture.

Edges are numbered as its moves are: row by row, first a row's horizontal edges and then the upright ones below them.
"""

from ._picture import Picture, Point


def edge_at(picture: Picture, point: Point) -> int:
    """Dots lie where both coordinates are even, so every second point of the grid is an edge."""
    x, y = point
    return (y * picture.width + x) // 2


def middles_of_boxes(picture: Picture) -> list[Point]:
    return [(x, y) for y in range(1, picture.height, 2) for x in range(1, picture.width, 2)]


def edges(picture: Picture) -> list[bool]:
    middles = (((line.start[0] + line.end[0]) // 2, (line.start[1] + line.end[1]) // 2) for line in picture.lines)
    drawn = {edge_at(picture, middle) for middle in middles}
    return [edge in drawn for edge in range(picture.width * picture.height // 2)]


def boxes(picture: Picture) -> list[list[int]]:
    def around(x: int, y: int) -> list[Point]:
        return [(x, y - 1), (x - 1, y), (x + 1, y), (x, y + 1)]

    return [[edge_at(picture, point) for point in around(*middle)] for middle in middles_of_boxes(picture)]


def owners(picture: Picture) -> list[int | None]:
    taken = {piece.at: piece.side for piece in picture.pieces}
    return [taken.get(middle) for middle in middles_of_boxes(picture)]
