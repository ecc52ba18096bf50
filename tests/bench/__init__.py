"""pkseed beside its peers, measured in turn in one run."""
