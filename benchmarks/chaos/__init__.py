"""Random faults on real processes, judged by the bodies' own record of effects."""
