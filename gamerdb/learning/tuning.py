"""The constants of the method `situated`. benchmarks/ablate.py measures the rules behind them."""

# Situations
OBSERVATIONS_PER_ACTION = 1.3
"""Observations show the state if each action is answered in more ways than this,"""
SHARED_OBSERVATIONS = 0.1
"""this share of the answers is also given to other actions,"""
SURPRISES = 0.02
"""the same action after the same observation is answered otherwise at most this often,"""
CHANGES = 0.6
"""and this share of the steps changes what is shown."""
NOISY_REPEATS = 4
"""Observations hold noise, such as times, once this many repeats of actions have hardly ever been answered alike."""
PASSING_REPEATS = 0.15
"""A tool whose actions are repeated this often within episodes, like moving, leaves nothing behind."""
WORSE_EPISODES = 2

# Values
EPISODES_TO_COMPARE = 3
"""From this many episodes on, a final score is placed by comparing them."""
LOSSES_TO_BLAME = 2
DANGER_DISCOUNT = 0.8
FRONTIER_TRIES = 24
"""An unfinished route is worth taking blindly until this much has been tried from its end."""

OUT_OF_TURN = 0.15
"""The confidence of a step of a success that is suggested away from where it was taken."""

# Time
RUN = 3
"""This many like results running outweigh the earlier ones."""
FADE = 40
"""A warning that this many episodes have not put to the test is dropped."""

# The chance of an error. Each wider record counts for so many tries.
TOOL_PRIOR = 2.0
COMMAND_ERRORS = 0.55
"""A program can be run in so many ways that its errors count only this much against another command."""
ACTION_PRIOR = 0.5
EPISODE_PRIOR = 2.0
RETRY_FAILS = 0.9
STALE_ERRORS = 0.4
"""An episode's own error counts this much once it has changed something, which is mostly meant to mend it."""
DOUBT = 4
"""Risks are ranked as if this many more tries had gone well,"""
BAD_LUCK = 0.75
"""and as if this much of the first error were chance."""

# The scope level
PATTERN_WINDOW = 6000
"""Patterns are learned from this many of the latest steps, and as many from the best episodes at each goal."""
LESSON_WINDOW = 30_000
LEAST_OWNERS = 2
"""A pattern or a lesson must come from this many customers, sessions or problems."""
MOST_PATTERNS = 200
MOST_TOOLS = 40
MOST_FACTS = 300
LOST_WEIGHT = 0.5
"""How much a step of a lost episode counts as an example."""
RESTRAINT = 0.5
"""How hard a fact's weights are pulled toward 0,"""
TALK_RESTRAINT = 5.0
"""and those of a word in the talk, of which there are many."""
OWN_WEIGHT = 0.7
"""How freely a pattern departs from the others of its tool."""
PATTERN_DISCOUNT = 0.3
CONFIDENT = 0.8
"""A pattern is suggested in the prompt from this confidence on or, where agents do worse by themselves, from theirs,"""
LEAST_CONFIDENT = 0.3
"""but not below this."""
TIMELY = 0.6
"""Its chance must also be this high when a message to the user counts against it."""
PROVEN = 0.95
PLACE_PRIORS = 10, 6
"""In a search, how many visits the wider record counts for: against a kind of place, and against one place."""

# Lessons
FIRM = 0.6
"""A lesson speaks against a call if this share of such calls failed."""
FIX_WITHIN = 12
OPENING_LESSONS = 5
