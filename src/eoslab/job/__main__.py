import sys

from eoslab.job.client import delegate

status = delegate(sys.argv[1:])
if status is None:
    from eoslab.job.run import main

    status = main(sys.argv[1:])
sys.exit(status)
