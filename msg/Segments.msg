# The segmenter's answer to one BodyJoints message, so that silence never means "still".

std_msgs/Header header

# Everyone in that message.
Presence[] people

# The windows that are due. Usually none.
Segment[] segments

# As in BodyJoints.
bool end_of_stream
uint64 sequence
