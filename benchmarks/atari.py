"""DQfD on Pong's pixels, from a scripted player who reads the console's memory.

pip install ale-py opencv-python-headless && python benchmarks/atari.py [--steps N]
"""

import argparse

import ale_py
import gymnasium as gym

from skyrelay import Episodes
from skyrelay.learn.q_learning import QNetwork
from skyrelay.methods import DQfD

PADDLE, BALL = 51, 54  # the addresses of their heights
STAY, UP, DOWN = 0, 2, 3


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--steps", type=int, default=1_000_000)
    parser.add_argument("--pretraining", type=int, default=50_000, help="updates")
    parser.add_argument("--games", type=int, default=3, help="to demonstrate")
    parser.add_argument("--folder", help="for curves and checkpoints")
    options = parser.parse_args()

    gym.register_envs(ale_py)
    console = gym.make("ALE/Pong-v5", frameskip=1)
    env = gym.wrappers.FrameStackObservation(gym.wrappers.AtariPreprocessing(console), 4)

    def player(_: object) -> int:
        memory = console.unwrapped.ale.getRAM()
        below = int(memory[BALL]) - int(memory[PADDLE]) - 6
        return STAY if abs(below) < 8 or not memory[BALL] else DOWN if below > 0 else UP

    demos = Episodes.record(env, player, options.games)
    print(f"The player scores {demos.returns.mean():.1f} in {demos.lengths.sum():,} steps.")
    network = QNetwork(hidden=(512,), batch=32, learning_rate=1e-4, target_rate=0.002)
    policy = DQfD(network, pretraining=options.pretraining).fit(
        demos, env, steps=options.steps, folder=options.folder
    )
    print(f"DQfD scores {Episodes.record(env, policy, 1).returns[0]:.0f} in one game.")


if __name__ == "__main__":
    main()
