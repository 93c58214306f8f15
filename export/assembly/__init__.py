"""The steps of a build, from calibration to the published bundle."""
