"""What the demo films. The bundled model was trained on other seeds of the same scenario."""

from earmark.simulation.scene import Scenario

SCENARIO = Scenario(frames=300, animals=4, nodes=5, body=32.0, room=4.0, bounces=1.0)
SEED = 0
