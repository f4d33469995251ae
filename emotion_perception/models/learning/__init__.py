"""The learners that methods are built from, with their scaling and calibration."""
