"""Single actions and sequences against the real cocos2d, where it is a fair oracle."""

import json
import random
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from playing import assert_angle, assert_near, started

import shoal

TIMED = {
    "MoveBy((120, -45), 0.9)": "MoveBy(0.9, (120, -45))",
    "MoveTo((200, 150), 1.3)": "MoveTo(1.3, (200, 150))",
    "RotateBy(500, 0.7)": "RotateBy(0.7, 500)",
    "RotateTo(300, 1.1)": "RotateTo(1.1, 300)",
    "ScaleBy(2.5, 0.8)": "ScaleBy(0.8, 2.5)",
    "ScaleTo(0.4, 1.2)": "ScaleTo(1.2, 0.4)",
    "FadeTo(60, 0.6)": "FadeTo(0.6, 60)",
    "Delay(0.5)": "Wait(0.5)",
    "Bezier(path((0, 0), (200, 20), (40, 150), (160, -90)), 1.4)": "Bezier(1.4, (40, 150), (160, -90), (200, 20))",
    "Accelerate(MoveBy((90, 90), 1), 2)": "MoveBy(1, (90, 90)).eased('quad_in')",
    "Accelerate(RotateBy(90, 1), 2.5)": "RotateBy(1, 90).eased(lambda u: u**2.5)",
    "Speed(MoveBy((0, 70), 2), 4)": "MoveBy(2, (0, 70)).faster(4)",
    "Reverse(MoveBy((50, 10), 0.75))": "MoveBy(0.75, (50, 10)).reversed()",
    "Reverse(RotateBy(80, 0.75))": "RotateBy(0.75, 80).reversed()",
}
INSTANT = {"Place((5, 6))": "Place((5, 6))", "Hide()": "Hide()", "Show()": "Show()", "CallFunc(f)": "Call(f)"}
ALONE = {
    "FadeOut(1)": "FadeOut(1)",
    "Blink(3, 1.7)": "Blink(1.7, 3)",
    "Lerp('x', 30, 90, 1)": "MoveTo(1, (90, -20))",
    "MoveBy((70, 0), 1) | RotateBy(45, 1)": "MoveBy(1, (70, 0)) | RotateBy(1, 45)",
}
SAME = TIMED | INSTANT | ALONE


def _sequence(seed):
    chooser = random.Random(seed)
    names = chooser.choices([*TIMED, *TIMED, *INSTANT], k=chooser.randint(1, 5))
    return [chooser.choice([*TIMED]), *names]


CASES = [[name] for name in SAME] + [_sequence(seed) for seed in range(40)]
STEPS = np.random.default_rng(0).uniform(0.005, 0.09, 180).tolist()


@pytest.fixture(scope="module")
def cocos_states():
    if not shutil.which("uv"):
        pytest.skip("uv is needed to give cocos2d an environment of its own")
    script = Path(__file__).parents[1] / "support" / "cocos_oracle.py"
    jobs = json.dumps([(" + ".join(case), STEPS) for case in CASES])
    command = ["uv", "run", "--quiet", "--python", sys.executable, "--script", str(script)]
    result = subprocess.run(command, input=jobs, capture_output=True, text=True, timeout=300)
    assert result.returncode == 0, result.stderr
    return np.array(json.loads(result.stdout.splitlines()[-1]), float)


@pytest.mark.parametrize("case", range(len(CASES)))
def test_it_plays_as_in_cocos2d(case, cocos_states):
    calls = []
    motion = eval(" + ".join(SAME[name] for name in CASES[case]), {**vars(shoal), "f": calls.append})
    world, node, _ = started(motion, x=30, y=-20, angle=25, scale=1.5)
    for dt, (x, y, angle, scale, alpha, visible, count) in zip(STEPS, cocos_states[case], strict=True):
        world.step(dt)
        assert_near([node.x, node.y, node.scale, node.alpha], [[x], [y], [scale], [alpha]])
        assert_angle(node.angle, angle)
        assert (node.visible, len(calls)) == (visible, count)
