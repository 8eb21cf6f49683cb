"""What all of our estimators share."""
