# The faces in one sensor frame. With nobody in view, publish it with no people.

std_msgs/Header header
TrackedPoints[] people

# True on a last message with no people, which closes what is open.
bool end_of_stream

# Leave at 0. The replay node numbers its messages from 1, across bodies and faces,
# so that the classifier can keep their order and acknowledge them.
uint64 sequence
