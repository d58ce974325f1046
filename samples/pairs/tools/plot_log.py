import json
import sys

import seaborn

with open(sys.argv[1]) as file:
    losses = [json.loads(line).get('loss') for line in file]
seaborn.lineplot(data=losses).figure.savefig('loss.png')
