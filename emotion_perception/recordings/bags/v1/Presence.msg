# Someone whom the segmenter follows.

string id

# The head, in metres. NaN if unknown.
geometry_msgs/Point position
