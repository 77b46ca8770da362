"""ChauffeurNet, its scenes and its world. See docs/methods/chauffeurnet.md."""

from skyrelay.driving.chauffeur import Chauffeur
from skyrelay.driving.open_loop import waypoint_errors_m
from skyrelay.driving.perturbation import Perturbation
from skyrelay.driving.reading import read_scenes
from skyrelay.driving.scenes import Scene
from skyrelay.driving.training import ChauffeurNet, Weights
from skyrelay.driving.view import PAPER, View
from skyrelay.driving.world import Driving
from skyrelay.driving.writing import write_scene

__all__ = [
    "PAPER",
    "Chauffeur",
    "ChauffeurNet",
    "Driving",
    "Perturbation",
    "Scene",
    "View",
    "Weights",
    "read_scenes",
    "waypoint_errors_m",
    "write_scene",
]
