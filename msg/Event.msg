# The start or the end of a visit, an emotion or a look at the camera. Every start gets its end.

string ENTERED="entered"
string LEFT="left"
string EMOTION_STARTED="emotion_started"
string EMOTION_ENDED="emotion_ended"
string FACING_STARTED="facing_started"
string FACING_ENDED="facing_ended"

# The stamp is that of the onset. The message follows once the change has lasted.
std_msgs/Header header

string person_id

# One of the constants above.
string event

# The emotion that starts or ends, which is never "neutral" or "unknown". Otherwise empty.
string label
