"""Every read. None of them compensates for anything: the phase is the truth."""
