"""Who is the same patient, what is a batch, and what gives the label away."""
