"""Both sides of each comparison do the same work."""

from functools import partial
from itertools import cycle

import irregular
import numpy as np
import paths
import pytest
from harness import check_same, pose_of
from peers.arrays import check_steps
from peers.objects import pose_at
from peers.tables import rows
from peers.with_numba import NumbaPeer
from peers.with_numpy import BLOCK, NumpyPeer
from worlds import age, started_singly, touring

from shoal.workload import five_curves, populated


@pytest.mark.parametrize("tangents", ["exact", "finite"])
@pytest.mark.parametrize(("peer", "n"), [(NumpyPeer, 5 * BLOCK + 13), (NumbaPeer, 400)])
def test_the_mix(peer, n, tangents):
    swarms = five_curves(n)
    check_steps(populated(swarms, tangents=tangents).everyone, {"peer": peer(swarms, tangents == "finite")})


def test_the_formula_that_object_engines_run():
    swarms = five_curves(50)
    poses = [pose_at(kind, c, gone + 9 * rate) for kind, rate, gone, c in rows(swarms)]
    check_same("objects", pose_of(age(populated(swarms), 9).everyone), np.array(poses).T)


@pytest.mark.parametrize("build", [irregular.shuffled, lambda swarms: started_singly(swarms).everyone])
def test_other_ways_to_start_the_mix(build):
    swarms = five_curves(500)
    check_steps(build(swarms), {"NumPy": NumpyPeer(swarms)})


def test_sequences_that_change_curve():
    legs = five_curves(2500)
    check_same("tour", pose_of(age(touring(legs), 30).everyone), irregular.tour_pose(legs, 30))


def test_churn():
    swarms = five_curves(2000)
    ours, theirs = irregular.ChurnedWorld(swarms), NumpyPeer(swarms)
    first = ours.world.everyone
    for mover in ours, theirs:
        plan = cycle(irregular.churn_plan(swarms, 20))
        for _ in range(50):
            irregular.churn_frame(mover, plan)
    check_same("NumPy", ours.pose(), theirs.pose())
    assert len(ours.world) == 2000
    assert 300 < (~first.alive).sum() <= 400


@pytest.mark.parametrize(
    "build",
    [
        paths.shared_trace,
        paths.own_trace,
        partial(paths.own_trace, tangent=paths.eight_tangent),
        paths.closed_spline,
        paths.even_svg,
    ],
)
def test_users_paths(build):
    group, peer, tolerances = build(paths.Crowd(2000))
    check_steps(group, {"NumPy": peer}, **tolerances)


@pytest.mark.parametrize("error", [(0.05, 0, 0), (0, -0.05, 0), (0, 0, 0.05), (np.nan, 0, 0), (0, 0, np.nan)])
def test_a_disagreement_stops_a_benchmark(error):
    pose = np.array([[300.0], [200.0], [-180.0]])
    check_same("peer", pose, pose + np.array([[0], [0], [360]]))
    with pytest.raises(AssertionError, match="peer disagrees"):
        check_same("peer", pose, pose + np.array(error)[:, None])
