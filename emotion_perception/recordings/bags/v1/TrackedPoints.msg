# One person's body joints or face vertices in one frame.

string METRIC="metric"      # metres from the sensor
string RELATIVE="relative"  # a 3D shape with no place, in any unit
string IMAGE="image"        # pixels, with z = 0

# Stays the same while the person is tracked. A body and a face with equal ids are fused.
string id

# Which point is which, for example "kinect_v2" or "face_mesh".
string layout

# One of the constants above.
string space

# x y z for each of the layout's points, in optical axes: x right, y down, z forward.
# NaN for a missing point.
float32[] positions

# From 0 to 1 for each point. Empty if the sensor gives none.
float32[] confidences
