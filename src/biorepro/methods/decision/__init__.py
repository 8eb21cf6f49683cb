"""What `auto` and `panel` share: blindness to gaps, calibration and the decision rule."""
