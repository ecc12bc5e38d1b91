"""JAX: one `jit` call a frame on the CPU, grouped by kind, with the last frame's outputs donated."""

from functools import partial

import jax
import jax.numpy as jnp
import numpy as np

from peers.formulas import TO_HEADING
from peers.tables import table
from peers.with_numpy import evaluate

jax.config.update("jax_enable_x64", True)
jax.config.update("jax_platforms", "cpu")
jax.config.update("jax_cpu_enable_async_dispatch", False)


@partial(jax.jit, static_argnums=0, donate_argnums=3, keep_unused=True)
def _frame(dtype, tables, time, _outputs):
    poses = [evaluate(jnp, kind, clock, c, time, dtype) for kind, (clock, c) in enumerate(tables)]
    return [(x.astype(np.float32), y.astype(np.float32), jnp.arctan2(dy, dx) * TO_HEADING) for x, y, dx, dy in poses]


@partial(jax.jit, donate_argnums=0)
def _replace(tables, slots, fresh):
    return [
        tuple(old.at[:, where].set(new, unique_indices=True) for old, new in zip(olds, news, strict=True))
        for olds, where, news in zip(tables, slots, fresh, strict=True)
    ]


class JaxPeer:
    def __init__(self, swarms, finite=False):
        self.time, self.dtype = 0.0, np.float64 if finite else np.float32
        self.tables = [tuple(map(jnp.array, table(swarm, self.dtype))) for swarm in swarms]
        self.outputs = [tuple(jnp.zeros(len(swarm), np.float32) for _ in range(3)) for swarm in swarms]

    def step(self, dt):
        self.time += dt
        self.outputs = _frame(self.dtype, self.tables, self.time, self.outputs)
        self.outputs[-1][-1].block_until_ready()  # one call's outputs become ready together

    def replace(self, slots, swarms):
        self.tables = _replace(self.tables, slots, [table(swarm, self.dtype, self.time) for swarm in swarms])

    def pose(self):
        return np.hstack([np.array(output) for output in self.outputs])
