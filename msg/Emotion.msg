# What one person's body or face expresses now.

string UNKNOWN="unknown"
string NEUTRAL="neutral"
string HAPPY="happy"
string SAD="sad"
string ANGRY="angry"
string SURPRISED="surprised"
string DISGUSTED="disgusted"
string SCARED="scared"
string BORED="bored"
string CONFUSED="confused"
string CURIOUS="curious"
string CONTEMPTUOUS="contemptuous"

string SOURCE_BODY="body"
string SOURCE_FACE="face"
string SOURCE_FUSED="fused"

# The stamp of the last frame used, and the frame_id that `position` is in.
std_msgs/Header header

# The stamp of the first frame used.
builtin_interfaces/Time start

string person_id

# False on a person's last message.
bool tracked

# The head, in metres. NaN if unknown.
geometry_msgs/Point position

# One of the SOURCE_ constants.
string source

# The most probable label, or UNKNOWN while its probability is below min_confidence.
# A model trained on other classes uses their names.
string label

# The probability of the most probable label.
float32 confidence

string[] labels
float32[] probabilities

# From -1 to 1. NaN when the label is UNKNOWN, or is not one of the constants above.
float32 valence
float32 arousal
