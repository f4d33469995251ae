# Everyone in view, in the order in which they came. Empty when nobody is.

std_msgs/Header header
Person[] people
