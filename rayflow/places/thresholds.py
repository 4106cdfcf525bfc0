"""The numbers that decide visits, places and rooms. docs/method.md says how they were chosen.

A similarity compares whole views: 1 for the same, about 0 for unrelated ones. A strength compares local features: about
-2 for the same view, -4.5 for a look-alike or for the same place from another angle, and -8 for unrelated views.
A score is a strength plus `SIMILARITY_GAIN` times the similarity. A belief runs from 0 to 1.
"""

from typing import NamedTuple

# Visits and places
LEAST_VARIANCE = 0.01  # that counts as shared between any two views, so that a typical view is not mere noise
ARCHIVE_VISITS = 40  # that the archive's typical view counts as, beside a recording's own
SAME_VISIT = -3.0  # strength of a sample against its visit's first
BRIDGED_SECONDS = 60.0  # of a lit but featureless view, across which a walk goes on
SAME_PLACE = -3.6  # strength
PLACE_SIMILARITY = 0.4
MOST_EXEMPLARS = 20  # visits that represent one place

# Candidates that are verified for each visit
SHORTLIST = 48  # the most similar visits, from which they are taken
RECENT_SECONDS = 20.0
RECENT_CANDIDATES = 2  # from that time before it, besides the visit just before
OWN_CANDIDATES = 3  # from earlier in its recording
CANDIDATES = 10  # from the archive
CANDIDATES_PER_PLACE = 2
CELL_EXEMPLARS = 1024  # beyond which a cell of the index splits
SEARCHED_CELLS = 16
RUN_VISITS = 64  # of the archive's in a row, that are searched or merged together
SEARCHED_RUNS, WALKED_TOGETHER = 64, 64  # round the best finds of this many new visits in a row

# What a merge looks at, besides the new visits
WINDOW_VISITS = 20_000  # about 15 hours' worth. An archive that has no more is merged whole.
WHOLE_MERGE_GROWTH = 1.25  # by which the archive grows between two merges of everything

# Footage that repeats other footage
SAME_PICTURE, PICTURE_SIMILARITY = -2.5, 0.75  # strength, and similarity
REPEAT_VISITS, REPEAT_SHARE = 21, 0.7  # in a row, and the share of them that must be the same picture as another

# Stops
STOP_SECONDS = 6.0
LOOK_ROUND_SECONDS = 19.0  # someone who is back at a view this soon has only turned
SAME_SPOT = -3.9  # strength of such a return
SHORT_WALK_SECONDS = 5.0  # a shorter walk from stop to stop may be through a door at either end
SHORTEST_TRIP_SECONDS = 3.0  # of walking from stop to stop; less may be on one spot
LONGEST_TRIP_SECONDS = 15.0  # and more may be there and back

# Belief in a link. The bar is the score at which it is a half; a width is the score over which it changes.
SIMILARITY_GAIN = 3.0
UNLINKED = -10.0  # the best score of a visit that has no links
USUAL_QUANTILE = 0.75  # of a recording's best scores is what its camera usually reaches
USUAL_SHARE = 0.41  # of the way from a visit's best score up to that is expected of it
HIGHER_SHARE = 0.18  # of the way from the lower of the two ends' expectations to the higher is the bar,
HIGHEST_BAR = -1.35  # but no more than this,
LEEWAY = 0.68  # and less this
BAR_WIDTH = 0.9
CHANCE, CHANCE_WIDTH = -7.2, 1.25  # the score that any two views reach
OVERLAP, OVERLAP_WIDTH = -4.5, 0.5  # the score from which two stops show some of the same things


class Context(NamedTuple):
    seconds: float  # of walking, on either side of a link
    enough: float  # squared beliefs there, beyond which a rival's having more doesn't matter
    power: float


CONTEXTS = Context(10, 15.5, 1.13), Context(110, 10.2, 1.37)  # the same route, and the same floor
STOP_CONTEXT_SECONDS = 1.0  # that a stop counts as walking
SELF_EVIDENT_SECONDS = 16.5  # of stopping, over which the need for context falls to about a third
LEAST_NEED = 0.28

# Rooms. A share is a tie between two groups over the smaller one's ties of that kind. A prior is added to those, so
# that a group that was barely seen needs more.
ROOM_SECONDS = 11.3  # of walking, to cross a room
LONGEST_CROSSING_SECONDS = 18.0  # a longer walk within one group is wandering, and counts as this
STRAY_SECONDS = 3.0  # in other groups, after which a walk has left this one
DOORWAY_SECONDS = 3.0  # of walking, that a stay may bring into a room that is full
WAY_IN_SECONDS = 5.0  # of walking, up to which a stay takes in the strides next to it without a link
GLIMPSE_SECONDS = 5.0  # of walking with no stop, up to which someone only looked into a room where people stay
STAY_SECONDS = 10.0  # of stops, that make a group somewhere that people stay
STOP_LINK = 0.16  # belief
SURE_LINK, SURE_SHARE = 0.35, 0.028  # a belief, and the share of votes that it takes
LIKELY_LINK, LIKELY_SHARE = 0.2, 0.046
MOVE_VOTE, STOP_MOVE_VOTE = 0.14, 0.26  # for the next step, and where one of the two is a stop
PRIOR_VOTES = 0.8
MOST_DIVIDED = 8.0  # shares of a vote, or an exemplar that all newcomers link to would have none to give them
SMALL_FIRST = 0.63  # the power of the larger group's size by which a join's rank is divided
ENDS_SHARE, PRIOR_ENDS = 0.28, 0.55  # of the ends of stops
ENDS_TRIP_WEIGHT = 2.0  # times the share of trips is added to the share of ends that it takes
TRIPS_SHARE = 0.1  # of the ends of stops. More trips than this between two groups rule out what is only seen,
TRIP_WEIGHT = 0.4  # and their share times this is added to the share of votes that it takes
SIGHT_WAY_SHARE, SIGHT_OVERLAP_SHARE, PRIOR_OVERLAP = 0.51, 0.23, 2.0
UNRIVALLED_SHARE, UNRIVALLED_OVERLAP_SHARE, PRIOR_BELIEF = 0.75, 0.3, 0.3
SURVEYED_SHARE, PRIOR_SURVEYED = 0.35, 1.0  # of belief
WAY_SHARE = 0.32  # of moves

# Relabelling, in votes
RELABEL_LINK = 0.01
OWN_ROOM_VOTE = 0.05
CHANGE_COST = 0.28
FAR_ROOM_SHARE = 0.5  # of a vote for a room that is not near the step's own

# Doubt. A link's claim on a step is its belief squared.
OWN_CLAIM = 0.2  # of the room that the step is in
STOP_END_CLAIM = 0.08
STAY_CLAIM = 2.0  # times the mean claims on the steps of its stay
UNSEEN_CLAIM = 0.002  # of rooms that nobody has filmed
RIVAL_ODDS = 0.12  # a room's chance over that of the step's own, from which it is a rival

# A camera that has been put down. These were set by reasoning, not by the search.
UNMOVED_SHARE = 0.15  # of a picture's features that are on the very same step of the grid as in the spell's first
UNMOVED_FEATURES = 20  # that a picture counts as having at least
STILL_SECONDS = 120.0
STILL_SAMPLES = 5
STILL_SHARE = 0.6  # of a spell's samples that must be unmoved
PASSING_SECONDS = 30.0  # for which something may block the view
