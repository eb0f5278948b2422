"""Cores and peaks of Ascend chips, by exact SoC name: "Ascend910B" is not of the 910B1 to 910B4 family."""

from __future__ import annotations

from dataclasses import dataclass

from runner.errors import nearest

DEFAULT_CHIP = "Ascend910B3"


@dataclass(frozen=True)
class Chip:
    cube_cores: int
    clock_mhz: int
    gbps: float | None = None  # None where no source confirms a figure

    @property
    def fp16_tflops(self) -> float:
        """Each cube core multiplies and adds 16 x 16 x 16 halves a cycle."""
        return self.cube_cores * self.clock_mhz * 2 * 16**3 / 1e6


# Cores and clocks are those of CANN's platform files; bandwidths are those that msopprof assumes.
# The two differ on the 910B4's clock, which msopprof puts at 1650 MHz.
CHIPS = {
    "Ascend910A": Chip(32, 1000),
    "Ascend910B": Chip(30, 900),
    "Ascend910ProA": Chip(32, 1100),
    "Ascend910ProB": Chip(30, 1150),
    "Ascend910PremiumA": Chip(32, 1220),
    "Ascend910B1": Chip(24, 1850, 1800),
    "Ascend910B2": Chip(24, 1800, 1750),
    "Ascend910B2C": Chip(24, 1800, 1750),
    "Ascend910B3": Chip(20, 1800, 1750),
    "Ascend910B4": Chip(20, 1500, 800),
    "Ascend910B4-1": Chip(20, 1500, 800),
    "Ascend910_9391": Chip(24, 1850),
    "Ascend910_9392": Chip(24, 1850),
    "Ascend910_9381": Chip(24, 1800),
    "Ascend910_9382": Chip(24, 1800),
    "Ascend910_9372": Chip(20, 1800),
    "Ascend910_9362": Chip(20, 1500),
    "Ascend910_9363": Chip(20, 1500),
    "Ascend310P1": Chip(10, 1060),
    "Ascend310P3": Chip(8, 1060),
}


@dataclass(frozen=True)
class ModelChip:
    """One of the architecture 2201, which the AscendC model imitates."""

    name: str
    cube_cores: int
    vector_cores: int
    ub_bytes: int = 192 << 10


MODEL_CHIPS = {
    name: ModelChip(name, chip.cube_cores, 2 * chip.cube_cores)
    for name, chip in CHIPS.items()
    if name.startswith(("Ascend910B1", "Ascend910B2", "Ascend910B3", "Ascend910B4", "Ascend910_93"))
}


def model_chip(name: str) -> ModelChip:
    """In any letter case. Raises ValueError."""
    for chip in MODEL_CHIPS.values():
        if chip.name.lower() == name.lower():
            return chip
    raise ValueError(f"the model cannot imitate '{name}'. {nearest(name, MODEL_CHIPS)}")
