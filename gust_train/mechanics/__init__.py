"""Linear elastic stiffness of periodic pixel cells."""
