"""Fuzzy ARAM, the adaptive resonance associative map."""

from fenlei.classic.methods.aram.committee import Aram, Contradiction, RulePair
from fenlei.classic.methods.aram.network import Network, Node
from fenlei.classic.methods.aram.options import AramOptions

__all__ = ["Aram", "AramOptions", "Contradiction", "Network", "Node", "RulePair"]
