"""Registers the Gymnasium environments: `gym.make("skyrelay.environments:skyrelay/Flight-v0")`."""

import gymnasium as gym

gym.register(
    "skyrelay/Flight-v0", "skyrelay.flight.environment:FlightEnvironment", max_episode_steps=3000
)
gym.register("skyrelay/Maze-v0", "skyrelay.worlds.maze:environment")
gym.register("skyrelay/Highway-v0", "skyrelay.worlds.highway:environment")
gym.register("skyrelay/Driving-v0", "skyrelay.driving.world:environment")
gym.register("skyrelay/Rooms-v0", "skyrelay.worlds.rooms:environment")
