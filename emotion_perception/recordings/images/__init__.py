"""Still images, videos and folders of frames, as the points that the camera tracker finds."""
