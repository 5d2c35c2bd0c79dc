from inbox.background.chores import Chore, register
from inbox.phrases import phrase
from legacy_adapter import settling

register(
    Chore(
        "hospital.settle_refused",
        settling.supersede_what_has_arrived,
        label=phrase("Settling refused requests"),
    )
)
