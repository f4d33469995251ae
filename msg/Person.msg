# One person in view. A number that no sensor gives is NaN.

string id
builtin_interfaces/Time first_seen

# As in Emotion. With no verdict, the label is "unknown", the lists are empty and the numbers NaN.
string label
builtin_interfaces/Time label_since
float32 confidence
string[] labels
float32[] probabilities
float32 valence
float32 arousal

# The head, in metres: in target_frame if that is set and tf has it, or else in the sensor's frame.
geometry_msgs/PointStamped position

# The tf frame at the head, whose x axis points the way the face does. Empty if it has no position.
string head_frame

# The head as the camera sees it. Azimuth is positive to the camera's left, elevation upwards.
float32 azimuth_rad
float32 elevation_rad
float32 distance_m

# True if depth gave the distance and the position. False if they are estimated from apparent size.
bool distance_measured

# xmin ymin xmax ymax, as shares of the image's width and height. Empty if absent.
# `box` holds the body, or the face of someone whose body is not seen.
float32[] box
float32[] face_box

# As in REP-103, and all 0 for a face that is parallel to the image. Positive are a turn to the
# person's own left, a look down, and a tilt to their right shoulder.
float32 head_yaw_rad
float32 head_pitch_rad
float32 head_roll_rad

# Whether the face points at the camera, and whether the mouth moves as in speech.
# Each is false while its _known is false, as when no face is seen.
bool facing
bool facing_known
bool speaking
bool speaking_known

# How much the body moves, from 0 to 1.
float32 activity
