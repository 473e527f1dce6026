"""The soak: a long run of training under everything that goes wrong in a real one."""
