"""`python -m shoal.shipping FOLDER [TIER ...]` writes machine code for some tiers, by default this system's."""

import sys
from pathlib import Path

from shoal.kernels.jit.targets import own_tiers
from shoal.shipping.machine_code import write_tiers

if __name__ == "__main__":
    write_tiers(Path(sys.argv[1]), sys.argv[2:] or own_tiers())
