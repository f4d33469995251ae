# Someone who is in the frame of bodies that the segmenter answers.

string id

# The head, in metres, as measured with depth. NaN if unknown.
geometry_msgs/Point position

# As in TrackedPoints: the head's estimated position, and the box in the image. Empty if absent.
float32[] head
float32[] box

# How much the body moves, from 0 to 1. NaN if unknown.
float32 activity
