"""`shape_net`: small networks that read a face or a posture, one moment at a time."""
