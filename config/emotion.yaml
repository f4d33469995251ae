# Every parameter, at its default. Copy this file, keep the lines that you change, and pass it
# as params_file:=FILE. The /** lets it work in any namespace. `make config` writes this original.

/**/replay:
  ros__parameters:
    # Configure and activate without a lifecycle manager.
    autostart: true
    # A recording, or demo for the built-in one.
    input: ""
    # Speed: 1 is real time, 0 is as fast as the pipeline goes.
    rate: 1.0
    # Start again at the end.
    loop: false
    # How long to wait for a missing segmenter or classifier.
    wait_s: 5.0
    # Frames per second. It overrules times, except a bag's.
    fps: 0.0
    # The unit of a table's times. Ticks are 100 ns.
    time_unit: ""
    # Which point is which.
    layout: ""
    # The unit of the positions: relative is a shape with no place, px is an image.
    units: ""
    # The file's axes that point right, down and forward, as in -x,-y,z.
    axes: ""
    # How far the camera looks down, where tf does not say; auto goes by the people.
    camera_pitch_deg: "auto"
    # For x and y from 0 to 1, the image's size, as in 1280x720.
    image_size: ""
    # Whose topics to read, in a bag of several robots.
    namespace: ""
    # Still images are already cut to one face.
    crops: false
    # The images to track, in a bag of several cameras.
    colour_topic: ""
    # The depth that is registered to them, or none.
    depth_topic: ""
    # The camera tracker's settings, as in bodies=false,max_people=2.
    tracker: ""
    # Size of the cache of tracked points. 0 turns it off.
    cache_mb: 2048

/**/rgbd_tracker:
  ros__parameters:
    # Configure and activate without a lifecycle manager.
    autostart: true
    # The colour images, raw or compressed.
    colour_topic: "camera/camera/color/image_raw"
    # Depth registered to the colour, or none.
    depth_topic: "camera/camera/aligned_depth_to_color/image_raw"
    # Take the depth as registered, though neither its frame nor its name says so.
    trust_depth: false
    # The camera's CameraInfo. If empty, camera_info, beside the images if they are read.
    info_topic: ""
    # Track bodies.
    bodies: true
    # Track faces.
    faces: true
    # How many people are followed at one time.
    max_people: 6
    # At most this many images a second are tracked.
    rate_hz: 15.0
    # Time between searches for newcomers while the scene changes.
    search_interval_s: 0.4
    # Strength of the jitter filter. 0 turns it off.
    smoothing: 1.0
    # Angle of view along the longer side, without CameraInfo.
    view_deg: 60.0
    # Folder with the four .tflite files. If empty, they are fetched once and cached.
    weights_folder: ""
    # Put before each id, to tell several cameras apart: front_.
    id_prefix: ""
    # After this long without input, the people are announced as gone.
    input_timeout_s: 1.5
    # A live message that has queued this long is dropped.
    max_delay_s: 0.5

/**/kinect_v1:
  ros__parameters:
    # Configure and activate without a lifecycle manager.
    autostart: true
    # The Kinect v1's serial number. If empty, the first that is found.
    serial: ""
    # The frame of its colour camera.
    frame_id: "kinect_rgb_optical_frame"
    # The focal length of its colour camera.
    focal_px: 525.0
    # Publish its images on kinect/image_raw.
    publish_colour: false
    # Track bodies.
    bodies: true
    # Track faces.
    faces: true
    # How many people are followed at one time.
    max_people: 6
    # At most this many images a second are tracked.
    rate_hz: 15.0
    # Time between searches for newcomers while the scene changes.
    search_interval_s: 0.4
    # Strength of the jitter filter. 0 turns it off.
    smoothing: 1.0
    # Angle of view along the longer side, without CameraInfo.
    view_deg: 60.0
    # Folder with the four .tflite files. If empty, they are fetched once and cached.
    weights_folder: ""
    # Put before each id, to tell several cameras apart: front_.
    id_prefix: ""

/**/azure_kinect:
  ros__parameters:
    # Configure and activate without a lifecycle manager.
    autostart: true
    # The Azure Kinect driver's skeletons.
    markers_topic: "body_tracking_data"
    # The colour images, raw or compressed.
    colour_topic: "none"
    # The camera's CameraInfo. If empty, camera_info, beside the images if they are read.
    info_topic: ""
    # Track bodies.
    bodies: true
    # Track faces.
    faces: true
    # How many people are followed at one time.
    max_people: 6
    # At most this many images a second are tracked.
    rate_hz: 15.0
    # Time between searches for newcomers while the scene changes.
    search_interval_s: 0.4
    # Strength of the jitter filter. 0 turns it off.
    smoothing: 1.0
    # Angle of view along the longer side, without CameraInfo.
    view_deg: 60.0
    # Folder with the four .tflite files. If empty, they are fetched once and cached.
    weights_folder: ""
    # Put before each id, to tell several cameras apart: front_.
    id_prefix: ""
    # After this long without input, the people are announced as gone.
    input_timeout_s: 1.5
    # A live message that has queued this long is dropped.
    max_delay_s: 0.5

/**/ros4hri_bridge:
  ros__parameters:
    # Configure and activate without a lifecycle manager.
    autostart: true
    # ROS4HRI's list of faces. Each face's topics lie beside it.
    tracked_topic: "/humans/faces/tracked"
    # ROS4HRI's list of bodies, or none.
    tracked_bodies_topic: "/humans/bodies/tracked"
    # The camera's CameraInfo. If empty, camera_info, beside the images if they are read.
    info_topic: ""
    # Also publish a ROS4HRI person for each face.
    publish_persons: false
    # Put before each id, to tell several cameras apart: front_.
    id_prefix: ""
    # After this long without input, the people are announced as gone.
    input_timeout_s: 1.5
    # A live message that has queued this long is dropped.
    max_delay_s: 0.5

/**/segmenter:
  ros__parameters:
    # Configure and activate without a lifecycle manager.
    autostart: true
    # A bone that turns this far in 0.2 s is moving.
    threshold_deg: 6.0
    # The turn must also be this many times what noise would give.
    jitter_factor: 4.5
    # Average the frames, and also find turns that take 0.4 s.
    averaged: true
    # Separate large movements that follow without a pause.
    split: true
    # Time added before and after a movement.
    padding_s: 0.0
    # A pause this long ends a movement.
    pause_s: 0.3
    # Time between the windows of a movement that goes on.
    verdict_every_s: 0.6
    # A shorter movement is sent with what led up to it.
    context_s: 4.5
    # Longer movements are cut.
    max_length_s: 6.0
    # How far the camera looks down, where tf does not say; auto goes by the people.
    camera_pitch_deg: "auto"
    # After this long without input, the people are announced as gone.
    input_timeout_s: 1.5
    # A live message that has queued this long is dropped.
    max_delay_s: 0.5

/**/classifier:
  ros__parameters:
    # Configure and activate without a lifecycle manager.
    autostart: true
    # A model file for bodies, default, dtw_svm, or none.
    body_model: "default"
    # A model file for faces, default, or none.
    face_model: "default"
    # Below this probability the label is unknown; -1 takes each model's own.
    min_confidence: -1.0
    # How often verdicts and people are published.
    publish_hz: 5.0
    # The time constant of a face's probabilities.
    smoothing_s: 0.4
    # How long a face's new label must last to count.
    dwell_s: 0.3
    # How long evidence keeps its full weight.
    hold_s: 1.0
    # How long it then takes to fade away.
    fade_s: 2.0
    # Let models that can adapt to each person while they watch.
    adapt: true
    # When each person's baseline begins, from when they are first seen.
    baseline_start_s: 0.0
    # The length of a fixed baseline at rest, which takes the place of adapting; 0 for none.
    baseline_s: 0.0
    # How long a change must last to be an event.
    event_min_s: 0.6
    # A face within this angle of the camera is facing it.
    facing_deg: 25.0
    # The frame of the positions on people, such as base_link. If empty, the sensor's.
    target_frame: ""
    # Publish a frame for each head on /tf.
    head_frames: true
    # How long bodies and faces wait for each other.
    max_wait_s: 1.0
    # After this long without input, the people are announced as gone.
    input_timeout_s: 1.5
    # A live message that has queued this long is dropped.
    max_delay_s: 0.5

/**/visualizer:
  ros__parameters:
    # Configure and activate without a lifecycle manager.
    autostart: true
    # The colour images, raw or compressed.
    colour_topic: "none"
    # The camera's CameraInfo. If empty, camera_info, beside the images if they are read.
    info_topic: ""
    # Angle of view along the longer side, without CameraInfo.
    view_deg: 60.0
    # Larger images are scaled down to this length for emotion/image.
    image_px: 1280
    # After this long without input, the people are announced as gone.
    input_timeout_s: 1.5
    # A live message that has queued this long is dropped.
    max_delay_s: 0.5

/**/ros4hri_publisher:
  ros__parameters:
    # Configure and activate without a lifecycle manager.
    autostart: true
    # After this long without input, the people are announced as gone.
    input_timeout_s: 1.5
    # A live message that has queued this long is dropped.
    max_delay_s: 0.5
