"""The numbers that decide visits, places and rooms. docs/method.md says how they were chosen.

A similarity is 1 for the same view and about 0 for unrelated ones.
"""

# Views are compared by how they differ from the archive's typical view. In footage of one room, or of one wall, the
# typical view takes with it all that they share. So variance that is lacking from these counts as shared.
PLACE_VARIANCE = 0.24  # for comparing visits
ROOM_VARIANCE = 0.3  # for comparing groups of places; about what a whole building has
LEAST_SHARED = 0.0225  # variance that counts as shared in any archive, so that a typical view is not mere noise

# Visits
LONGEST_SAMPLE_SECONDS = 2.5  # the time up to a later sample than this is unknown
SAME_VISIT = 0.6  # mean similarity of a sample to the visit so far

# Places
MOST_EXEMPLARS = 20  # visits that represent one place
CANDIDATES = 8  # places whose exemplars a newcomer is compared with
SAME_PLACE = 0.6  # mean similarity to a place's exemplars
OVERLAP = 0.4  # similarity from which two visits may show some of the same things
SURE_OVERLAP = 0.55  # and from which they do

# Rooms. Evidence is counted in transitions.
BRIEF_SECONDS = 8.0  # a shorter stay is a glance or a step, not a stop
GLANCE_EVIDENCE = 6.0  # each way of a brief look at something and back
MOVE_EVIDENCE = 0.3  # going from one stop straight to another, which is also how people change rooms
LINK_EVIDENCE = 2.0  # a sure overlap
LIKENESS_GAIN = 5.0  # evidence is multiplied by exp(this * the two groups' similarity)
PRIOR_TRAFFIC = 5.0  # transitions added to a group's own, so that a group that was barely seen needs more
STRAY_EVIDENCE = 1.5  # what two different rooms collect by chance; it is not counted
STRAY_TRAFFIC = 30.0  # groups that are quieter than this collect less of it
SAME_ROOM = 0.22  # evidence, as a share of the traffic of the quieter group
STEP_SECONDS = 2.0  # the longest that it takes to walk through a place; the rest of a visit is standing
LOOK_ROUND_SECONDS = 12.0  # someone who is back at a place this soon has only turned
TURN_SECONDS = 0.2  # what such a step counts as walking
UNLIKE_SECONDS = 3.0  # walking time between two linked places, for each unit of similarity that they lack
ROOM_SECONDS = 3.6  # most mean walking time between a room's places: a third of a corridor stretch's length
