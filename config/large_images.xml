<?xml version="1.0" encoding="UTF-8"?>
<!-- A Fast DDS profile for the process that publishes images: see docs/sensors/rgbd.md.
     The default shared memory holds 0.5 MB, less than one image, so many are lost on the way. -->
<profiles xmlns="http://www.eprosima.com">
  <transport_descriptors>
    <transport_descriptor>
      <transport_id>images</transport_id>
      <type>SHM</type>
      <segment_size>67108864</segment_size>
      <port_queue_capacity>4096</port_queue_capacity>
    </transport_descriptor>
  </transport_descriptors>
  <participant profile_name="images" is_default_profile="true">
    <rtps>
      <userTransports>
        <transport_id>images</transport_id>
      </userTransports>
    </rtps>
  </participant>
</profiles>
