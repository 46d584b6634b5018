"""Fuzzy ARAM, the adaptive resonance associative map."""

from fenlei.classic.methods.aram.committee import Aram, Contradiction, RulePair
from fenlei.classic.methods.aram.network import Network, Node
from fenlei.classic.methods.aram.options import AramSettings

__all__ = ["Aram", "AramSettings", "Contradiction", "Network", "Node", "RulePair"]
