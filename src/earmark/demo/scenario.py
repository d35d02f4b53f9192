"""What the demo films. The bundled model was trained on other seeds of `SCENARIO`."""

from dataclasses import replace

from earmark.simulation.scene import Scenario

SCENARIO = Scenario(frames=300, animals=4, nodes=5, body=32.0, room=4.0, bounces=1.0)
SEED = 0

# Beetles that are always in sight leave the tracker no doubt, and the review page nothing to show.
WITH_HIDING = replace(SCENARIO, hiding=0.2)
