from dataclasses import dataclass


@dataclass(frozen=True, eq=False)
class Setup:
    band: str
    binning: int


@dataclass
class Frame:
    header: dict
    pixels: list

    @property
    def setup(self):
        return Setup(self.header["FILTER"], self.header["BINNING"])
