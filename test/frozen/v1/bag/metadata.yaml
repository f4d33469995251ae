rosbag2_bagfile_information:
  compression_format: ''
  compression_mode: ''
  custom_data: null
  duration:
    nanoseconds: 2333333333
  files:
  - duration:
      nanoseconds: 2333333333
    message_count: 120
    path: bag.mcap
    starting_time:
      nanoseconds_since_epoch: 1000000000
  message_count: 120
  relative_file_paths:
  - bag.mcap
  ros_distro: rosbags
  starting_time:
    nanoseconds_since_epoch: 1000000000
  storage_identifier: mcap
  topics_with_message_count:
  - message_count: 36
    topic_metadata:
      name: /bodies
      offered_qos_profiles: ''
      serialization_format: cdr
      type: emotion_perception/msg/BodyJoints
      type_description_hash: 
        RIHS01_4e8349cd243fee959d3d514848843409633c783e01e58e0d4c4ef550845b0913
  - message_count: 36
    topic_metadata:
      name: /segments
      offered_qos_profiles: ''
      serialization_format: cdr
      type: emotion_perception/msg/Segments
      type_description_hash: 
        RIHS01_35f77281597c573bc9440a86f370ef99bc726e68ca13e3b2410ab5118b268d84
  - message_count: 36
    topic_metadata:
      name: /faces
      offered_qos_profiles: ''
      serialization_format: cdr
      type: emotion_perception/msg/FaceVertices
      type_description_hash: 
        RIHS01_d42cc2ce864c676110add148e9c95ef3791b319ea949d0172b0dff48cd8b1f18
  - message_count: 12
    topic_metadata:
      name: /emotion
      offered_qos_profiles: ''
      serialization_format: cdr
      type: emotion_perception/msg/Emotion
      type_description_hash: 
        RIHS01_e818ec9f6512738579328a427d38aaea158b378493511be83409a802c2bec462
  version: 8
