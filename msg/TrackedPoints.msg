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

# The fields below are optional. Each is empty, or holds only finite numbers.

# A face's expression, computed from its pixels: at most 64 numbers.
# Exactly 32 are taken to be from our camera tracker, and models ignore any other length.
float32[] embedding

# xmin ymin xmax ymax of the points in the image, as shares of its width and height.
float32[] box

# x y z of the head in metres and optical axes, as an estimate where the space is not metric.
float32[] head
