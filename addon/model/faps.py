"""MPEG-4's 66 low-level facial animation parameters."""

from dataclasses import dataclass

from ..resources import RIGS, table

STEPS_PER_FAPU = 1024
RADIANS_PER_UNIT = 1e-5
_DIRECTIONS = {
    "left": (1, 0, 0),
    "right": (-1, 0, 0),
    "forward": (0, -1, 0),
    "up": (0, 0, 1),
    "down": (0, 0, -1),
}


@dataclass(frozen=True)
class Fap:
    number: int
    name: str
    point: str
    unit: str
    direction: str
    one_way: bool
    full_scale: float  # Its key is 1 at this value, in MPEG-4 units.
    mechanism: str

    @property
    def channel(self) -> str:
        return f"FAP{self.number:02}"

    @property
    def key(self) -> str:
        return f"{self.channel}_{self.name}"

    @property
    def axis(self) -> tuple[int, int, int]:
        return _DIRECTIONS[self.direction]


FAPS = {
    fap.channel: fap
    for fap in (
        Fap(
            int(row["number"]),
            row["name"],
            row["point"],
            row["unit"],
            row["direction"],
            row["one_way"] == "1",
            float(row["full_scale"]),
            row["mechanism"],
        )
        for row in table(RIGS / "faps.csv")
    )
}
# Those that are shape keys. The rest turn the head and eye bones.
KEYED_FAPS = [fap for fap in FAPS.values() if fap.mechanism != "bone"]
# Each FAP of the inner lip contour has a twin on the outer one.
LIP_TWINS = {f"FAP{number:02}": f"FAP{number + 47}" for number in range(4, 14)}
