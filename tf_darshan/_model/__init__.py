"""The one model of a profile, behind `load`, the command line, the panels and the export.

    discovery   finds *.xplane.pb files and reads them
    stored      one process during one capture, read on demand
    summary     totals and distributions of one or many profiles, from counters alone
    waiting     how much of that I/O held the job up, from TensorFlow's own trace
    bandwidth   bytes over time
    grouping    which profiles belong together
    jobs        each execution of a job: its counters from start to end, and its captures

Nothing here imports TensorFlow.
"""
