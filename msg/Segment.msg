# A window of one person's movement, from its beginning up to now.

string person_id
builtin_interfaces/Time start
builtin_interfaces/Time end

# False while the movement goes on: a longer window with the same start follows.
bool final

# As in TrackedPoints.
string space

# The frames are cleaned and evenly spaced, at this rate.
float32 rate_hz

# The names of each frame's points.
string[] points

# x y z for each point of each frame, in the optical axes of a level camera. NaN for a missing point.
# The frames end at `end`. They may begin before `start`, with what led up to the movement.
float32[] positions
