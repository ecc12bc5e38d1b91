"""Loading compiled objects into this process, where they find each other and Python by name."""

import functools
from typing import Any

from llvmlite import binding

from shoal.kernels.jit.targets import host


@functools.cache
def _engine() -> Any:
    return binding.create_mcjit_compiler(binding.parse_assembly(""), host().new_machine())


def link(machine_code: bytes) -> None:
    """Load an object file. All that it calls must be loaded already."""
    _engine().add_object_file(binding.ObjectFileRef.from_data(machine_code))
    _engine().finalize_object()


def address_of_symbol(symbol: str) -> int:
    """Where the function that was last linked under a name starts."""
    return int(_engine().get_function_address(symbol))
